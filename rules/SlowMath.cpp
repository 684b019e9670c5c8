#include "analyzers/simulator/Machine.h"
#include "rules/LikelyCost.h"
#include "rules/Rules.h"
#include "rules/Wording.h"

#include <fmt/core.h>

#include <algorithm>

namespace gpuopt {

/// Of the kernel's instructions. It is below the other rules' share, since these instructions also
/// queue for the slow unit and branch to slow paths.
constexpr double HotShare = 0.10;
/// A site with a smaller share of the instructions is left exact, as its error would buy nothing.
constexpr double LeastShareOfSite = 0.01;
/// An exact division takes 12 instructions by bench/microbench/h200.txt, and an intrinsic 2 to 4.
/// A call is taken to be 20.
constexpr double SavedByDivision = 9, SavedByCall = 16;

/// The cycles that a warp is likely to wait for the data that is its own, if caches hold half of
/// it.
static double streamingCyclesOf(const KernelView &Kernel) {
  double Bytes = 0;
  for (const Access *At : Kernel.accesses(Space::Global))
    if (Kernel.costOf(*At) && dependsOn(Kernel.facts(), At->Address, Op::BlockIdx))
      Bytes += trafficOf(Kernel, *At).L2Bytes / 2;
  return Bytes / SectorBytes * sim::L2ReadCycles * PriceOfDram;
}

/// Reports exact division, roots and transcendentals in hot code.
std::vector<Diagnosis> findSlowMath(const KernelView &Kernel) {
  std::vector<const ExactMath *> Hot;
  double Total = 0;
  for (const ExactMath &Math : Kernel.facts().Maths) {
    Total += Kernel.instructionsAt(Math);
    if (Kernel.census()
            ? Kernel.instructionsAt(Math) >= LeastShareOfSite * Kernel.census()->Instructions
            : Math.Loop.has_value())
      Hot.push_back(&Math);
  }
  if (Hot.empty() || (Kernel.census() && Total < HotShare * Kernel.census()->Instructions))
    return {};
  std::ranges::stable_sort(Hot, std::greater{}, [&](auto *Math) {
    return Kernel.census() ? Kernel.instructionsAt(*Math) : Kernel.timesAt(*Math);
  });

  std::vector<std::string> Exact;
  std::vector<std::string> Changes;
  RemovedCost Removed;
  for (const ExactMath *Math : Hot) {
    Removed.Instructions += Kernel.timesAt(*Math) * (Math->Divisor ? SavedByDivision : SavedByCall);
    Exact.push_back(Math->Name == "/" ? "division" : Math->Name);
    Changes.push_back(
        fmt::format("{} for {}", Math->FastName,
                    Math->FastName == "rsqrtf" ? "division by a root" : Exact.back()));
  }
  Finding Found = findingAt(Hot);
  if (!Kernel.evidence() && Removed.Instructions / sim::IssuesPerCycle < streamingCyclesOf(Kernel))
    Found.Doubt = "the kernel seems to wait for memory meanwhile";
  Found.Message = Kernel.census()
                      ? fmt::format("{:.0f}% of the kernel's instructions go to exact {}",
                                    100 * Total / Kernel.census()->Instructions, listed(Exact))
                      : fmt::format("this loop computes exact {}, which takes many instructions",
                                    listed(Exact));
  return {{.Found = std::move(Found),
           .Fixes = {{.Advice = "use " + listed(Changes),
                      .Rewrites = {UseFastMath{idsOf(Hot)}},
                      .Assumes =
                          "other inputs lie in the same range, and the added error is acceptable"}},
           .Removes = Kernel.census() ? std::nullopt : std::optional(Removed)}};
}

} // namespace gpuopt
