#include "rules/LikelyCost.h"
#include "rules/Rules.h"
#include "rules/Thresholds.h"
#include "rules/Wording.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

namespace gpuopt {
namespace {

/// Renumbering a thread takes a division and a few more instructions, so sides that run fewer than
/// this in a thread's life have nothing to give.
constexpr unsigned LeastInstructions = 24;

/// The instructions that a warp spends, or is likely to spend, in the branch's sides.
double instructionsIn(const KernelView &Kernel, const Branch &Fork) {
  const Facts &Known = Kernel.facts();
  double Total = 0;
  if (const Census *Counted = Kernel.census()) {
    for (const SiteCounts &Each : Counted->Sites)
      Total += holds(Fork.Controlled, Each.Id) ? Each.Instructions : 0;
    const LaunchShape &Launch = Kernel.launch();
    return Total / volume(Launch.Grid) / std::ceil(1.0 * volume(Launch.Block) / WarpSize);
  }
  for (const auto &[First, Last] : Fork.Controlled)
    Total += (Last - First + 1) * Kernel.timesAt(Fork);
  for (const LoopSite &Loop : Known.Loops)
    if (holds(Fork.Controlled, Loop.Id))
      Total += Loop.Instructions * Kernel.timesAt({.Loop = &Loop - Known.Loops.data()});
  for (const ExactMath &Math : Known.Maths)
    if (holds(Fork.Controlled, Math.Id))
      Total += LeastInstructions * Kernel.timesAt(Math);
  return Total;
}

/// Which thread of each m the test picks, if it is one such as `threadIdx.x % m == 0` with an m
/// that changes from turn to turn, as in a tree.
enum class Pick : uint8_t { First, Last, Other };
Pick pickOf(const KernelView &Kernel, const Branch &Fork) {
  const Facts &Known = Kernel.facts();
  ExprId Test = Fork.Condition;
  if (Known.Exprs[Test].Kind == Op::Xor)
    Test = Known.Exprs[Test].Operands[0];
  if (Known.Exprs[Test].Kind != Op::Equal)
    return Pick::Other;
  const Expr &Rest = Known.Exprs[Known.Exprs[Test].Operands[0]];
  if ((Rest.Kind != Op::URem && Rest.Kind != Op::SRem) ||
      Kernel.strideAlong(Rest.Operands[0], 0) != 1 ||
      !dependsOn(Known, Rest.Operands[1], Op::Recurrence))
    return Pick::Other;
  Evaluator Lanes = Kernel.evaluator();
  const int64_t Period = Lanes.uniformValueOf(Rest.Operands[1]).value_or(0);
  const std::optional<LaneValues> Picked = Lanes.valueOf(Test);
  if (!Picked || Period < 2 || Period > WarpSize)
    return Pick::Other;
  if (Picked->front() != 0)
    return Known.Exprs[Rest.Operands[0]].Kind == Op::ThreadIdx ? Pick::First : Pick::Other;
  return (*Picked)[Period - 1] != 0 ? Pick::Last : Pick::Other;
}

/// How often the condition changes from one lane that gets there to the next, in the row of the
/// block where that is most. A bounds check, or a choice of one lane, changes at most twice. Absent
/// if it depends on data.
std::optional<unsigned> changesIn(const KernelView &Kernel, const Branch &Fork) {
  Evaluator Lanes = Kernel.evaluator();
  const std::optional<LaneValues> Sides = Lanes.valueOf(Fork.Condition);
  if (!Sides)
    return std::nullopt;
  const uint32_t Arriving = Lanes.lanesAt(Fork);
  // A row of four or fewer could not show more than a bounds check does.
  const unsigned Width = Kernel.launch().Block[0] > 4 ? Kernel.launch().Block[0] : WarpSize;
  std::map<unsigned, std::vector<int64_t>> TakenInRow;
  size_t Most = 1;
  for (unsigned Lane = 0; Lane < WarpSize; ++Lane) {
    std::vector<int64_t> &Taken = TakenInRow[Lane / Width];
    if ((Arriving >> Lane & 1) != 0 && (Taken.empty() || Taken.back() != (*Sides)[Lane]))
      Taken.push_back((*Sides)[Lane]);
    Most = std::max(Most, Taken.size());
  }
  return Most - 1;
}

/// The instructions that warps would not issue if the sides' lanes were packed together. Lanes that
/// were idle before the branch are not its fault.
double wasteOf(const KernelView &Kernel, const Branch &Fork) {
  const SiteCounts *Own = Kernel.countsAt(Fork.Id);
  const double Arriving = Own && Own->Instructions > 0
                              ? Own->LaneInstructions / Own->Instructions
                              : std::popcount(Kernel.evaluator().lanesAt(Fork));
  double Waste = 0;
  for (const SiteCounts &Each : Kernel.census()->Sites)
    if (holds(Fork.Controlled, Each.Id))
      Waste += std::max(Each.Instructions - Each.LaneInstructions / std::max(Arriving, 1.0), 0.0);
  return Waste;
}

/// A side has half of the lanes at best, or fewer in each turn of a tree.
RemovedCost likelyWasteOf(const KernelView &Kernel, const Branch &Fork, Pick Picks) {
  const double Idle = Picks == Pick::Other ? 0.5 : 0.75;
  RemovedCost Waste{.Instructions = Idle * instructionsIn(Kernel, Fork)};
  for (const Access *At : Kernel.accesses(Space::Shared))
    if (holds(Fork.Controlled, At->Id))
      Waste.L1Wavefronts += Idle * trafficOf(Kernel, *At).L1Wavefronts;
  return Waste;
}

/// Sorts a block's threads by the sides that they take, of this branch and of those inside it.
RegroupThreads sortedThreads(const KernelView &Kernel, const Branch &Fork) {
  std::vector<std::vector<int64_t>> Sides(volume(Kernel.launch().Block));
  for (const Branch &Each : Kernel.facts().Branches) {
    if ((&Each != &Fork && !holds(Fork.Controlled, Each.Id)) ||
        changesIn(Kernel, Each).value_or(0) <= 2)
      continue;
    for (size_t First = 0; First < Sides.size(); First += WarpSize) {
      const LaneValues Values =
          Kernel.evaluator(First / WarpSize).valueOf(Each.Condition).value_or(LaneValues{});
      for (size_t Lane = 0; Lane < WarpSize && First + Lane < Sides.size(); ++Lane)
        Sides[First + Lane].push_back(Values[Lane]);
    }
  }
  RegroupThreads Regroup{std::vector<uint16_t>(Sides.size())};
  std::iota(Regroup.Order.begin(), Regroup.Order.end(), 0);
  std::ranges::stable_sort(Regroup.Order, {},
                           [&](uint16_t Thread) -> auto & { return Sides[Thread]; });
  return Regroup;
}

Diagnosis diagnose(const KernelView &Kernel, const Branch &Fork, bool OnData) {
  Diagnosis Result{{.Where = Fork.Where,
                    .Message = "the lanes of a warp part ways here, so it runs each side in turn"}};
  const Pick Picks = pickOf(Kernel, Fork);
  if (const Census *Counted = Kernel.census()) {
    const double Waste = wasteOf(Kernel, Fork);
    Result.Found.Message += fmt::format(": idle lanes take {:.0f}% of the kernel's instructions",
                                        100 * Waste / Counted->Instructions);
    Result.Removes =
        RemovedCost{.Instructions = Waste, .Assumes = "the work can be sorted by side at no cost"};
  } else {
    Result.Removes = likelyWasteOf(Kernel, Fork, Picks);
  }
  if (OnData)
    Result.Found.Advice = "sort or bin the work, so that neighbouring threads take the same side";
  else if (Picks == Pick::Last)
    Result.Found.Advice = "let the first threads do the work: in place of `t % m == m - 1`, take "
                          "i = m * (t + 1) - 1 and test i < blockDim.x";
  else if (Picks == Pick::First)
    Result.Fixes = {{.Advice = "let the first threads do the work: in place of `t % m == 0`, take "
                               "i = m * t and test i < blockDim.x",
                     .Rewrites = {CompactLanes{Fork.Id}}}};
  else
    Result.Fixes = {
        {.Advice =
             "renumber each block's threads so that those which take the same side are neighbours",
         .Rewrites = {sortedThreads(Kernel, Fork)},
         .Latitude = WideLatitude}};
  return Result;
}

} // namespace

/// Reports costly branches whose sides are both run by the same warps.
std::vector<Diagnosis> findBranchDivergence(const KernelView &Kernel) {
  std::vector<Diagnosis> Diagnoses;
  std::vector<const Branch *> Reported;
  for (const Branch &Fork : Kernel.facts().Branches) {
    if (std::ranges::any_of(Reported,
                            [&](auto *Outer) { return holds(Outer->Controlled, Fork.Id); }))
      continue;
    const Census *Counted = Kernel.census();
    const std::optional<unsigned> Changes = changesIn(Kernel, Fork);
    if ((Changes ? *Changes <= 2 : !Counted) || instructionsIn(Kernel, Fork) < LeastInstructions ||
        (Counted && wasteOf(Kernel, Fork) < HotShare * Counted->Instructions))
      continue;
    Reported.push_back(&Fork);
    Diagnoses.push_back(diagnose(Kernel, Fork, !Changes));
  }
  return Diagnoses;
}

} // namespace gpuopt
