#include "rules/Rules.h"
#include "rules/Wording.h"

#include <fmt/core.h>

#include <algorithm>

namespace gpuopt {

/// In float instructions. A double operation on floats takes up to two conversions, which run at an
/// eighth of the float rate by the CUDA programming guide.
constexpr double PriceOfOperation = 16;

/// The facts do not say which loop holds an operation, so the nearest access stands in for it.
static double timesAt(const KernelView &Kernel, SiteId Id) {
  const std::vector<Access> &All = Kernel.facts().Accesses;
  const auto Nearest = std::ranges::min_element(
      All, {}, [&](const Access &At) { return std::abs(int64_t{At.Id} - Id); });
  return Nearest == All.end() ? 1 : Kernel.timesAt(*Nearest);
}

static double instructionsOf(const KernelView &Kernel, const PromotedMath &Math) {
  double Total = 0;
  for (const SiteId Id : Math.Operations)
    if (const SiteCounts *Counts = Kernel.countsAt(Id))
      Total += Counts->Instructions;
  return Total;
}

static Diagnosis diagnose(const KernelView &Kernel,
                          const std::vector<const PromotedMath *> &Group) {
  std::vector<Location> Places;
  ComputeInFloat Narrow;
  for (const PromotedMath *Math : Group) {
    Places.push_back(Math->Where);
    std::ranges::copy(Math->Operations, std::back_inserter(Narrow.Operations));
  }
  Finding Found = findingAt(Places);
  const std::string &Cause = Group.front()->Cause;
  Found.Message =
      fmt::format("{} is a double, so this float expression is computed in double", Cause);
  if (const Census *Counted = Kernel.census(); Counted && Counted->Operations.Fp64 > 0)
    Found.Message +=
        fmt::format(": each thread does {}",
                    counted(static_cast<double>(Counted->Operations.Fp64) /
                                volume(Kernel.launch().Grid) / volume(Kernel.launch().Block),
                            "double operation"));
  Found.Certain = true;
  // A constant may be named `e` or `E2`, so a literal is told by its first character too.
  const bool IsLiteral = Cause.find_first_of("0123456789.") == 0 &&
                         Cause.find_first_not_of("0123456789.eE+-") == std::string::npos;
  std::optional<RemovedCost> Removed;
  if (!Kernel.census() && !Narrow.Operations.empty())
    Removed = {.Instructions = PriceOfOperation * static_cast<double>(Narrow.Operations.size()) *
                               timesAt(Kernel, Narrow.Operations.front())};
  return {
      .Found = std::move(Found),
      .Fixes = {{.Advice = IsLiteral ? fmt::format("write float literals, such as {}f", Cause)
                                     : "use float constants, and the float forms of the functions",
                 .Rewrites = {std::move(Narrow)}}},
      .Removes = Removed};
}

/// Reports float values that a literal or a library call has computed in double.
std::vector<Diagnosis> findDoublePromotions(const KernelView &Kernel) {
  std::vector<const PromotedMath *> Ran;
  for (const PromotedMath &Math : Kernel.facts().Promotions)
    if (!Kernel.census() || instructionsOf(Kernel, Math) > 0)
      Ran.push_back(&Math);
  if (Ran.empty())
    return {};

  // Each expression gets its own warning. Their gain is timed together, since a kernel stays
  // bound by its double units until the last of them is gone.
  if (!Kernel.evidence()) {
    std::vector<Diagnosis> Each(Ran.size());
    std::ranges::transform(Ran, Each.begin(), [&](auto *Math) { return diagnose(Kernel, {Math}); });
    return Each;
  }
  std::ranges::stable_sort(Ran, std::greater{},
                           [&](auto *Math) { return instructionsOf(Kernel, *Math); });
  return {diagnose(Kernel, Ran)};
}

} // namespace gpuopt
