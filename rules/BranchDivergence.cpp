#include "rules/Rules.h"
#include "rules/Wording.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

namespace gpuopt {
namespace {

/// A side shorter than this is predicated, and costs no more than its instructions.
constexpr unsigned ShortSide = 24;
/// Of the kernel's instructions.
constexpr double NoticeableWaste = 0.15;

bool isCostly(const KernelView &Kernel, const Branch &Fork) {
  unsigned Size = 0;
  for (const auto &[First, Last] : Fork.Controlled)
    Size += Last - First + 1;
  const auto Inside = [&](const Site &At) { return holds(Fork.Controlled, At.Id); };
  return Size >= ShortSide || std::ranges::any_of(Kernel.facts().Loops, Inside) ||
         std::ranges::any_of(Kernel.facts().Maths, Inside);
}

/// The test `threadIdx.x % m == 0`, for an m that is the same in all threads.
bool picksEveryNth(const Facts &Known, const Branch &Fork) {
  const Expr *Test = &Known.Exprs[Fork.Condition];
  if (Test->Kind == Op::Xor)
    Test = &Known.Exprs[Test->Operands[0]];
  if (Test->Kind != Op::Equal)
    return false;
  const Expr &Rest = Known.Exprs[Test->Operands[0]];
  return (Rest.Kind == Op::URem || Rest.Kind == Op::SRem) &&
         Known.Exprs[Rest.Operands[0]].Kind == Op::ThreadIdx &&
         dependsOn(Known, Rest.Operands[1], Op::Recurrence);
}

/// How often the condition changes from one lane to the next. A bounds check, or a choice of one
/// lane, changes at most twice. Absent if it depends on data.
std::optional<unsigned> changesIn(const KernelView &Kernel, const Branch &Fork) {
  const std::optional<LaneValues> Sides = Kernel.evaluator().valueOf(Fork.Condition);
  if (!Sides)
    return std::nullopt;
  return std::inner_product(Sides->begin() + 1, Sides->end(), Sides->begin(), 0U, std::plus{},
                            std::not_equal_to{});
}

/// The instructions that warps would not issue if the sides' lanes were packed together.
double wasteOf(const Census &Counted, const Branch &Fork) {
  double Waste = 0;
  for (const SiteCounts &Each : Counted.Sites)
    if (holds(Fork.Controlled, Each.Id))
      Waste += Each.Instructions - Each.LaneInstructions / WarpSize;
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
  if (const Census *Counted = Kernel.census()) {
    const double Waste = wasteOf(*Counted, Fork);
    Result.Found.Message += fmt::format(": idle lanes take {:.0f}% of the kernel's instructions",
                                        100 * Waste / Counted->Instructions);
    Result.Removes =
        RemovedCost{.Instructions = Waste, .Assumes = "the work can be sorted by side at no cost"};
  }
  if (OnData)
    Result.Found.Advice = "sort or bin the work, so that neighbouring threads take the same side";
  else if (picksEveryNth(Kernel.facts(), Fork))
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
    const bool Strided = picksEveryNth(Kernel.facts(), Fork);
    if ((Changes ? *Changes <= 2 : !Counted) || (!Strided && !isCostly(Kernel, Fork)))
      continue;
    if (Counted && !Strided && wasteOf(*Counted, Fork) < NoticeableWaste * Counted->Instructions)
      continue;
    Reported.push_back(&Fork);
    Diagnoses.push_back(diagnose(Kernel, Fork, !Changes));
  }
  return Diagnoses;
}

} // namespace gpuopt
