#include "rules/Headroom.h"
#include "rules/Rules.h"
#include "rules/Wording.h"

#include <fmt/core.h>

#include <algorithm>

namespace gpuopt {

/// The smallest batch that is deeper than the four turns that nvcc unrolls.
constexpr double ManyTurns = 8;
/// Of the busiest load's requests. A load that runs less often is not what the kernel waits for.
constexpr double LeastShare = 0.25;

/// Reports loops that load in each turn, in a kernel that spends its time waiting.
std::vector<Diagnosis> findSerialLoads(const KernelView &Kernel) {
  const std::optional<Headroom> Room = headroomOf(Kernel);
  std::vector<const Access *> Loads =
      Room ? streamedLoadsOf(Kernel) : std::vector<const Access *>{};
  if (Loads.empty() || !Room->Waits)
    return {};
  const double Busiest = Kernel.weightOf(*Loads.front());
  if (Busiest < ManyTurns * Room->Warps)
    return {};
  std::erase_if(Loads, [&](auto *At) { return Kernel.weightOf(*At) < LeastShare * Busiest; });
  Diagnosis Result{.Found = findingAt(Loads), .NeedsTrial = true};
  Result.Found.Message =
      fmt::format("each warp waits for {} in each of {:.0f} turns, and the kernel is near no roof",
                  listedNames(Kernel, Loads), Busiest / Room->Warps);
  Result.Found.Advice = "issue the loads of several turns before the first of them runs";
  return {std::move(Result)};
}

} // namespace gpuopt
