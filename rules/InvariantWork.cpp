#include "rules/Headroom.h"
#include "rules/Rules.h"
#include "rules/Thresholds.h"
#include "rules/Wording.h"

#include <fmt/core.h>

#include <algorithm>

namespace gpuopt {

static bool isSameInBlock(const Facts &Known, ExprId Value) {
  return !dependsOn(Known, Value, Op::ThreadIdx) && !dependsOn(Known, Value, Op::Varying);
}

static bool isSameInEachTurn(const Facts &Known, const Site &At, ExprId Value) {
  return At.Loop && !dependsOn(Known, Value, Op::Recurrence, *At.Loop) &&
         !dependsOn(Known, Value, Op::Varying);
}

/// A call whose result is known already, or a division whose divisor is.
static bool isRepeated(const Facts &Known, const ExactMath &Math) {
  const auto InEachTurn = [&](ExprId Value) { return isSameInEachTurn(Known, Math, Value); };
  if (Math.Divisor)
    return InEachTurn(*Math.Divisor);
  return !Math.Arguments.empty() &&
         (std::ranges::all_of(Math.Arguments, InEachTurn) ||
          std::ranges::all_of(Math.Arguments, [&](ExprId Id) { return isSameInBlock(Known, Id); }));
}

/// Reports costly arithmetic that each turn of a loop, or each thread of a block, does again.
std::vector<Diagnosis> findInvariantWork(const KernelView &Kernel) {
  const std::optional<Headroom> Room = headroomOf(Kernel);
  if (!Room || Room->IsAtMemoryRoof)
    return {};
  std::vector<const ExactMath *> Repeated;
  double Total = 0;
  for (const ExactMath &Math : Kernel.facts().Maths)
    if (Kernel.instructionsAt(Math) > 0 && isRepeated(Kernel.facts(), Math)) {
      Repeated.push_back(&Math);
      Total += Kernel.instructionsAt(Math);
    }
  if (Repeated.empty() || Total < HotShare * Kernel.census()->Instructions)
    return {};
  std::ranges::stable_sort(Repeated, std::greater{},
                           [&](auto *Math) { return Kernel.instructionsAt(*Math); });
  const ExactMath &Worst = *Repeated.front();
  Diagnosis Result{.Found = findingAt(Repeated), .NeedsTrial = true};
  Result.Found.Message =
      fmt::format("{}: such work takes {:.0f}% of the kernel's instructions",
                  Worst.Divisor ? "each turn divides by the same value"
                                : Worst.Name + " is computed again for the same arguments",
                  100 * Total / Kernel.census()->Instructions);
  Result.Found.Advice = "compute it once, before the loop or for the whole block";
  return {std::move(Result)};
}

} // namespace gpuopt
