#include "rules/Rules.h"
#include "rules/Wording.h"

#include <fmt/core.h>

#include <algorithm>

namespace gpuopt {

/// Of the kernel's instructions. It is below the other rules' share, since a trial decides.
constexpr double NoticeableWaste = 0.10;
/// A guard for a loop's last, partial turn leaves fewer idle than this.
constexpr double MostlyIdle = 0.5;

/// How often a warp does the work that the test guards. No site there runs less often than that,
/// unless a further test guards it, and none in the loop's own body runs more often.
static double busyTurns(const KernelView &Kernel, const Branch &Test) {
  double Accesses = 0;
  for (const Access &At : Kernel.facts().Accesses)
    if (At.Loop == Test.Loop && holds(Test.Controlled, At.Id))
      Accesses = std::max(Accesses, Kernel.weightOf(At));
  std::optional<double> Fewest;
  for (const SiteCounts &Each : Kernel.census()->Sites)
    if (Each.Instructions > 0 && holds(Test.Controlled, Each.Id))
      Fewest = std::min(Each.Instructions, Fewest.value_or(Each.Instructions));
  return std::max(Accesses, Fewest.value_or(0));
}

/// Reports loops that go on counting after a test inside them has ended their work.
std::vector<Diagnosis> findIdleTurns(const KernelView &Kernel) {
  const Census *Counted = Kernel.census();
  std::vector<Diagnosis> Diagnoses;
  for (const Branch &Test : Kernel.facts().Branches) {
    if (!Counted || Test.Idling.empty())
      continue;
    const LoopSite &Loop = Kernel.facts().Loops.at(Test.Loop.value());
    const double Turns = std::max(Kernel.instructionsAt(Test), Kernel.instructionsAt(Loop));
    const double Idle = Turns > 0 ? 1 - busyTurns(Kernel, Test) / Turns : 0;
    double Waste = 0;
    for (const SiteCounts &Each : Counted->Sites)
      Waste += holds(Test.Idling, Each.Id) ? Idle * Each.Instructions : 0;
    if (Idle < MostlyIdle || Waste < NoticeableWaste * Counted->Instructions)
      continue;
    Diagnosis &Result = Diagnoses.emplace_back(findingAt({Loop.Where, Test.Where}));
    Result.Found.Message =
        fmt::format("about {:.0f}% of this loop's turns only find that its work has ended: they "
                    "take {:.0f}% of the kernel's instructions",
                    100 * Idle, 100 * Waste / Counted->Instructions);
    Result.Fixes = {{.Advice = fmt::format("break out of the loop once the test on line {} skips "
                                           "the work, or make that test the loop's bound",
                                           Test.Where.Line),
                     .Rewrites = {LeaveIdleLoop{Test.Id}},
                     .Assumes = "what the test compares only grows from turn to turn"}};
    // Unrolling blurs the counts of turns.
    Result.NeedsTrial = true;
  }
  return Diagnoses;
}

} // namespace gpuopt
