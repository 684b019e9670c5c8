#include "rules/Headroom.h"
#include "rules/Rules.h"
#include "rules/Wording.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace gpuopt {

/// A barrier takes 20 to 40 cycles, and longer if a warp is late. Between barriers that are closer
/// than this, a warp waits for about as long as it works.
constexpr double FewInstructions = 48;

/// Reports barriers that follow each other so closely that warps spend their time at them.
std::vector<Diagnosis> findCostlyBarriers(const KernelView &Kernel) {
  const std::optional<Headroom> Room = headroomOf(Kernel);
  if (!Room || Room->IsAtMemoryRoof)
    return {};
  std::vector<const Site *> Reached;
  double Waits = 0;
  for (const Site &Barrier : Kernel.facts().Barriers)
    if (Kernel.instructionsAt(Barrier) > 0) {
      Reached.push_back(&Barrier);
      Waits += Kernel.instructionsAt(Barrier);
    }
  if (Reached.empty() || Kernel.census()->Instructions > FewInstructions * Waits)
    return {};
  std::ranges::stable_sort(Reached, std::greater{},
                           [&](const Site *At) { return Kernel.instructionsAt(*At); });
  Diagnosis Result{.Found = findingAt(Reached), .NeedsTrial = true};
  Result.Found.Message = fmt::format(
      "each warp waits at {}, with about {:.0f} instructions between two",
      counted(std::round(Waits / Room->Warps), "barrier"), Kernel.census()->Instructions / Waits);
  Result.Found.Advice =
      "reduce with shuffles, share each barrier among more work, or drop those that order nothing";
  return {std::move(Result)};
}

} // namespace gpuopt
