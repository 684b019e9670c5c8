#include "rules/Rules.h"
#include "rules/Thresholds.h"
#include "rules/Wording.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>

namespace gpuopt {

/// In a loop, a division by a variable takes 8 to 12 instructions by bench/microbench/h200.txt,
/// once its reciprocal is known, and one by a constant takes 3.
constexpr double SavedInstructions = 9;

/// A divisor that the compiler does not know, but that is fixed for a launch.
static bool isFixedByLaunch(const Facts &Known, ExprId Divisor) {
  const auto Has = [&](Op Kind) { return dependsOn(Known, Divisor, Kind); };
  return std::ranges::any_of(std::array{Op::Argument, Op::BlockDim, Op::GridDim}, Has) &&
         std::ranges::none_of(
             std::array{Op::ThreadIdx, Op::BlockIdx, Op::Recurrence, Op::Opaque, Op::Varying}, Has);
}

static bool isDoneEachTurn(const Facts &Known, const IntegerDivision &Division) {
  return Division.Loop &&
         std::ranges::any_of(std::array{Op::Recurrence, Op::Varying},
                             [&](Op Kind) { return dependsOn(Known, Division.Dividend, Kind); });
}

/// Reports division and remainder by a run-time value in hot code.
std::vector<Diagnosis> findIntegerDivisions(const KernelView &Kernel) {
  const Facts &Known = Kernel.facts();
  std::vector<const IntegerDivision *> Group;
  double Total = 0;
  double Times = 0;
  bool InLoop = false;
  for (const IntegerDivision &Division : Known.Divisions) {
    if (!isFixedByLaunch(Known, Division.Divisor) ||
        (!Kernel.census() && !isDoneEachTurn(Known, Division)))
      continue;
    Group.push_back(&Division);
    Total += Kernel.instructionsAt(Division);
    Times += Kernel.timesAt(Division);
    InLoop |= isDoneEachTurn(Known, Division);
  }
  if (Group.empty() || (Kernel.census() && Total < HotShare * Kernel.census()->Instructions))
    return {};
  std::ranges::stable_sort(Group, std::greater{},
                           [&](auto *Division) { return Kernel.instructionsAt(*Division); });

  std::vector<std::string> Names;
  std::vector<std::string> Values;
  bool PowersOfTwo = Kernel.evidence() != nullptr;
  for (const IntegerDivision *Division : Group) {
    const int64_t Value = Kernel.evaluator().uniformValueOf(Division->Divisor).value_or(0);
    Names.push_back(Kernel.nameOf(Division->Divisor)
                        .value_or(fmt::format("the divisor on line {}", Division->Where.Line)));
    Values.push_back(fmt::format("{} is {}", Names.back(), Value));
    PowersOfTwo &= std::has_single_bit(static_cast<uint64_t>(Value));
  }
  Diagnosis Result{findingAt(Group)};
  Result.Found.Message =
      fmt::format("dividing by {}, which {}, takes about 20 instructions", listed(Names),
                  std::ranges::count(Names, Names[0]) == std::ssize(Names) ? "is not a constant"
                                                                           : "are not constants");
  if (Kernel.census())
    Result.Found.Message +=
        fmt::format(": {:.0f}% of the kernel's", 100 * Total / Kernel.census()->Instructions);
  if (PowersOfTwo)
    Result.Fixes.push_back(
        {.Advice =
             fmt::format("{}, so write & (d - 1) for % d, and a shift for / d", listed(Values)),
         .Rewrites = {SpecialiseDivisors{idsOf(Group), true}},
         .Assumes = "the divisor is always a power of two, and the dividend is never negative"});
  Result.Fixes.push_back(
      {.Advice = fmt::format("make {} constant, as with a template parameter", listed(Names)),
       .Rewrites = {SpecialiseDivisors{idsOf(Group)}},
       .Assumes = Kernel.evidence() ? listed(Values) + " in every launch" : "",
       .Fallback = PowersOfTwo});
  if (!Kernel.census())
    Result.Removes = {.Instructions = SavedInstructions * Times};
  // Setting up an index once in each thread is no fault, unless a twin shows that it matters.
  Result.NeedsTrial = !InLoop;
  return {std::move(Result)};
}

} // namespace gpuopt
