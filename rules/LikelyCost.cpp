#include "rules/LikelyCost.h"

#include "analyzers/simulator/Machine.h"
#include "rules/Thresholds.h"

#include <algorithm>
#include <cmath>

namespace gpuopt {
namespace {

/// For an address that depends on data: halfway between neighbouring lanes and scattered ones.
constexpr AccessCost GatherSectors{.Actual = 16, .Ideal = 16};
/// A launch whose size is not constant is taken to have a million threads.
constexpr double UsualWarps = 1 << 15;

constexpr double SectorsInLine = 1.0 * LineBytes / SectorBytes;

/// On a multiprocessor. The three resources work side by side, though never in perfect step.
double cyclesOf(const RemovedCost &Work) {
  return std::hypot(Work.Instructions / sim::IssuesPerCycle, Work.L1Wavefronts,
                    Work.L2Bytes / SectorBytes * sim::L2ReadCycles);
}

RemovedCost workOf(const KernelView &Kernel) {
  const Facts &Known = Kernel.facts();
  RemovedCost Work{.Instructions = static_cast<double>(Known.Instructions)};
  for (unsigned Loop = 0; Loop < Known.Loops.size(); ++Loop)
    Work.Instructions += Known.Loops[Loop].Instructions * Kernel.timesAt({.Loop = Loop});
  for (const Space In : {Space::Global, Space::Shared, Space::Local})
    for (const Access *At : Kernel.accesses(In)) {
      const RemovedCost Traffic = trafficOf(Kernel, *At);
      Work.L1Wavefronts += Traffic.L1Wavefronts;
      Work.L2Bytes += Traffic.L2Bytes;
    }
  return Work;
}

double warpsOf(const KernelSource &Source) {
  double Most = Source.Launches.empty() ? UsualWarps : 0;
  for (const LaunchSite &Each : Source.Launches)
    Most = std::max(Most, Each.Grid && Each.Block
                              ? volume(*Each.Grid) * std::ceil(1.0 * volume(*Each.Block) / WarpSize)
                              : UsualWarps);
  return Most;
}

} // namespace

RemovedCost trafficOf(const KernelView &Kernel, const Access &At) {
  const double Times = Kernel.timesAt(At);
  const double Lines = std::ceil(At.Bytes * WarpSize / static_cast<double>(LineBytes));
  if (At.In == Space::Local) {
    // An array with constant indices stays in registers. The others' stores reach L2.
    const double Moved = Kernel.isIndexedAtRunTime(At) ? Times * Lines : 0;
    return {.L1Wavefronts = Moved, .L2Bytes = Moved * LineBytes};
  }
  const std::optional<AccessCost> Cost = Kernel.costOf(At);
  if (At.In == Space::Shared)
    return {.L1Wavefronts = Times * (Cost ? Cost->Actual : Lines)};
  const bool Hits = At.Kind == AccessKind::Load &&
                    (At.RepeatedFor || Kernel.evaluator().uniformValueOf(At.Address));
  const double Sectors = Cost.value_or(GatherSectors).Actual;
  // A narrow access waits as long as one of a whole line, and no more of them are in flight.
  return {.L1Wavefronts = Times * std::ceil(Sectors / SectorsInLine),
          .L2Bytes = Hits ? 0 : Times * std::max(Sectors, SectorsInLine) * SectorBytes};
}

RemovedCost excessOf(const KernelView &Kernel, const std::vector<const Access *> &Accesses) {
  RemovedCost Excess;
  for (const Access *At : Accesses)
    if (const std::optional<AccessCost> Cost = Kernel.costOf(*At)) {
      const RemovedCost Traffic = trafficOf(Kernel, *At);
      const double Share = 1 - Cost->Ideal / Cost->Actual;
      Excess.L1Wavefronts += Share * Traffic.L1Wavefronts;
      Excess.L2Bytes += Share * Traffic.L2Bytes;
    }
  return Excess;
}

std::string doubtOnTurns(const KernelView &Kernel, const Access &At) {
  const Facts &Known = Kernel.facts();
  const auto IsOwnTest = [&](ExprId Guard) {
    return Known.Exprs[Guard].Kind == Op::Opaque &&
           std::ranges::count(Known.Loops[*At.Loop].Guards, Guard) == 0;
  };
  return At.Loop && std::ranges::any_of(At.Guards, IsOwnTest)
             ? "a test on the data may let few of the loop's turns get there"
             : "";
}

void weigh(const KernelView &Kernel, std::vector<Diagnosis> &Diagnoses) {
  if (Diagnoses.empty())
    return;
  const RemovedCost Work = workOf(Kernel);
  const double Warps = warpsOf(Kernel.facts().Source);
  for (Diagnosis &Each : Diagnoses) {
    const RemovedCost Removed = Each.Removes.value_or(RemovedCost{});
    // A rule may know of work that the kernel's sum leaves out, such as the queue at an atomic.
    RemovedCost Before;
    RemovedCost After;
    for (const auto Part :
         {&RemovedCost::Instructions, &RemovedCost::L1Wavefronts, &RemovedCost::L2Bytes}) {
      Before.*Part = std::max(Work.*Part, Removed.*Part);
      After.*Part = Before.*Part - Removed.*Part;
    }
    const double Saved = cyclesOf(Before) - cyclesOf(After);
    Finding &Found = Each.Found;
    Found.LikelyCost = std::round(Saved * Warps);
    if (Found.Certain)
      Found.Doubt.clear();
    else if (Warps <= 1)
      Found.Doubt = "the kernel is launched with only one warp";
    else if (Found.Doubt.empty() && Saved < HotShare * cyclesOf(Before))
      Found.Doubt = "it seems to be a small part of the kernel's work";
  }
}

} // namespace gpuopt
