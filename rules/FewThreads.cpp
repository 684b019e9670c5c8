#include "rules/Headroom.h"
#include "rules/Rules.h"
#include "rules/Wording.h"

#include <fmt/core.h>

#include <algorithm>

namespace gpuopt {

/// Four warps for each of a multiprocessor's four schedulers hide the four cycles that arithmetic
/// takes, by the CUDA programming guide. That is a quarter of the warps that it can hold.
constexpr double FewWaves = 0.25;
/// Fewer turns cannot be dealt to a warp's lanes.
constexpr double ManyTurns = WarpSize;

/// Reports a launch that leaves most of the card empty while each thread runs a long loop.
std::vector<Diagnosis> findFewThreads(const KernelView &Kernel) {
  const std::optional<Headroom> Room = headroomOf(Kernel);
  if (!Room || !Room->Waits || Room->Waves >= FewWaves)
    return {};
  const auto TurnsOf = [&](const LoopSite &Loop) {
    double Turns = Kernel.instructionsAt(Loop);
    // Unrolling removes a loop's test, but not its accesses.
    for (const Access &At : Kernel.facts().Accesses)
      if (At.Loop && &Kernel.facts().Loops[*At.Loop] == &Loop)
        Turns = std::max(Turns, Kernel.weightOf(At));
    return Turns / Room->Warps;
  };
  std::vector<const LoopSite *> Long;
  for (const LoopSite &Loop : Kernel.facts().Loops)
    if (TurnsOf(Loop) >= ManyTurns)
      Long.push_back(&Loop);
  if (Long.empty())
    return {};
  std::ranges::stable_sort(Long, std::greater{}, [&](auto *Loop) { return TurnsOf(*Loop); });
  Diagnosis Result{.Found = findingAt(Long), .NeedsTrial = true};
  Result.Found.Message = fmt::format(
      "the launch has {}, {:.0f}% of what the card holds, and each makes {:.0f} turns of this loop",
      counted(Room->Warps, "warp"), std::max(100 * Room->Waves, 1.0), TurnsOf(*Long.front()));
  Result.Found.Advice = "deal each thread's turns out to a warp or a block";
  return {std::move(Result)};
}

} // namespace gpuopt
