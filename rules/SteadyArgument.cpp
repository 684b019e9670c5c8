#include "rules/Headroom.h"
#include "rules/Rules.h"
#include "rules/Wording.h"

#include <fmt/core.h>

#include <algorithm>

namespace gpuopt {

/// Up to this, a bound is a setting such as a radius or an order, and its loop can be unrolled.
/// Above, it is the size of the problem.
constexpr int64_t LargestSetting = 256;
/// A loop's test and step, or a branch's, are a few instructions. They show only in a short loop
/// that does this share of the kernel's work, or where they keep an array in local memory.
constexpr double HotShare = 0.25;

/// The instructions from the first site in the loop to the last.
static double instructionsIn(const KernelView &Kernel, const std::vector<const Site *> &Sites) {
  const auto [First, Last] = std::ranges::minmax(Sites, {}, &Site::Id);
  double Total = 0;
  for (const SiteCounts &Each : Kernel.census()->Sites)
    Total += First->Id <= Each.Id && Each.Id <= Last->Id ? Each.Instructions : 0;
  return Total;
}

/// The tests that end the loop or pick a branch in it, and that only arguments and counters decide.
static std::vector<ExprId> uniformTestsOf(const Facts &Known,
                                          const std::vector<const Site *> &Sites, unsigned Loop) {
  std::vector<ExprId> Tests;
  for (const Site *At : Sites)
    std::ranges::copy_if(At->Guards, std::back_inserter(Tests), [&](ExprId Guard) {
      return dependsOn(Known, Guard, Op::Recurrence, Loop);
    });
  for (const Branch &Test : Known.Branches)
    if (Test.Loop == Loop)
      Tests.push_back(Test.Condition);
  std::erase_if(Tests, [&](ExprId Test) {
    return std::ranges::any_of(std::array{Op::ThreadIdx, Op::BlockIdx, Op::Opaque, Op::Varying},
                               [&](Op Kind) { return dependsOn(Known, Test, Kind); });
  });
  return Tests;
}

static std::vector<const Site *> sitesIn(const KernelView &Kernel, unsigned Loop) {
  const Facts &Known = Kernel.facts();
  std::vector<const Site *> Sites{&Known.Loops[Loop]};
  const auto Add = [&](const auto &All) {
    for (const Site &At : All)
      if (std::ranges::count(Kernel.loopsAround(At), Loop) > 0)
        Sites.push_back(&At);
  };
  Add(Known.Accesses);
  Add(Known.Branches);
  Add(Known.Maths);
  Add(Known.Loops);
  return Sites;
}

/// Reports small integer arguments that bound the hot loops, or pick branches in them.
std::vector<Diagnosis> findSteadyArguments(const KernelView &Kernel) {
  const std::optional<Headroom> Room = headroomOf(Kernel);
  if (!Room || Room->IsAtMemoryRoof)
    return {};
  const Facts &Known = Kernel.facts();
  std::vector<const LoopSite *> Loops;
  std::vector<std::string> Values;
  for (unsigned Loop = 0; Loop < Known.Loops.size(); ++Loop) {
    const std::vector<const Site *> Sites = sitesIn(Kernel, Loop);
    const double Least = Kernel.census()->LocalBytes > 0 ? 0 : HotShare;
    if (instructionsIn(Kernel, Sites) <= Least * Kernel.census()->Instructions)
      continue;
    const size_t Before = Values.size();
    for (const ExprId Test : uniformTestsOf(Known, Sites, Loop))
      for (const IntegerArgument &Input : Known.Integers)
        if (const int64_t Value = Kernel.scenario().argument(Input.Offset, Input.Bits);
            std::abs(Value) <= LargestSetting && dependsOn(Known, Test, Op::Argument, Input.Offset))
          Values.push_back(fmt::format("{} is {}", Input.Name, Value));
    if (Values.size() > Before)
      Loops.push_back(&Known.Loops[Loop]);
  }
  if (Loops.empty())
    return {};
  Diagnosis Result{.Found = findingAt(Loops), .NeedsTrial = true};
  Result.Found.Message = fmt::format(
      "{}, but the compiler does not know that, and cannot unroll this loop or fold its branches",
      listed(Values));
  Result.Found.Advice = "add a fast path in which the usual values are constants";
  return {std::move(Result)};
}

} // namespace gpuopt
