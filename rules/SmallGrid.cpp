#include "analyzers/Occupancy.h"
#include "rules/LaunchShapes.h"
#include "rules/Rules.h"
#include "rules/Wording.h"

#include <fmt/core.h>

#include <algorithm>

namespace gpuopt {

/// With this many, the last wave's idle multiprocessors cost little.
constexpr unsigned Waves = 8;
/// About three times what a launch itself takes, by bench/microbench/h200.txt.
constexpr double ShortKernelUs = 10;

/// How many more blocks would each still have work: the turns that a thread makes of its loops.
static double roomToGrow(const KernelView &Kernel, unsigned Axis) {
  double Room = 1;
  for (const Access &At : Kernel.facts().Accesses)
    for (const unsigned Loop : Kernel.loopsAround(At))
      if (anyNode(Kernel.facts(), At.Address, [&](ExprId Id) {
            const Expr &Node = Kernel.facts().Exprs[Id];
            return Node.Kind == Op::Recurrence && Node.Value == Loop &&
                   dependsOn(Kernel.facts(), Node.Operands[1], Op::GridDim, Axis);
          })) {
        constexpr unsigned Plenty = 1024;
        Room = std::max<double>(Room, Kernel.turnsOf(At, Loop, Plenty).value_or(Plenty));
      }
  return Room;
}

static std::optional<Fix> moreBlocks(const KernelView &Kernel, uint64_t Wanted) {
  LaunchShape More = Kernel.launch();
  for (const unsigned Axis : {2, 1, 0}) {
    const double Short = static_cast<double>(Wanted) / static_cast<double>(volume(More.Grid));
    if (reads(Kernel.facts(), Op::GridDim, Axis) && Short > 1)
      More.Grid[Axis] *= std::min(Short, roomToGrow(Kernel, Axis));
  }
  if (More.Grid == Kernel.launch().Grid)
    return std::nullopt;
  return Fix{.Advice = fmt::format("launch {} blocks: the grid-stride loop shares the work out",
                                   toString(More.Grid)),
             .Rewrites = {Relaunch{More}}};
}

/// Reports launches with too few blocks to fill the card.
std::vector<Diagnosis> findSmallGrids(const KernelView &Kernel) {
  const Evidence *Measured = Kernel.evidence();
  if (!Measured || Measured->Input.Cooperative)
    return {};
  const unsigned Multiprocessors = Measured->Gpu.Multiprocessors;
  const uint64_t Blocks = volume(Kernel.launch().Grid);
  const uint64_t Room =
      uint64_t{occupancyOf(Measured->Gpu, Measured->Uses, Kernel.launch()).Blocks} *
      Multiprocessors;
  if (Blocks >= Multiprocessors && 2 * Blocks > Room)
    return {};

  Diagnosis Result{{.Where = Kernel.facts().Source.Where}};
  Result.Found.Message =
      fmt::format("the launch has {} where the card's {} multiprocessors have room for {}",
                  counted(static_cast<double>(Blocks), "block"), Multiprocessors, Room);
  if (const std::optional<Fix> More = moreBlocks(Kernel, Waves * Room))
    Result.Fixes.push_back(*More);
  // Smaller blocks add no threads, so they help only where multiprocessors stand empty or uneven.
  const uint64_t Threads = volume(Kernel.launch().Block);
  for (unsigned Smaller = std::min<uint64_t>(Threads / 2, 256);
       Smaller >= WarpSize && Blocks < 2 * Multiprocessors; Smaller /= 2)
    if (const std::optional<Fix> Split = withThreads(Kernel, Smaller);
        Split &&
        (10 * Blocks * Threads / Smaller >= 9 * Multiprocessors || Smaller < 2 * WarpSize) &&
        Result.Fixes.size() < 2)
      Result.Fixes.push_back(*Split);
  if (Result.Fixes.empty())
    Result.Found.Advice = "split the work over more blocks, or run other kernels beside this one";
  // A grid that gives every multiprocessor work may be meant to stay resident, and a kernel of a
  // few microseconds is all launch cost.
  Result.NeedsTrial = Blocks >= Multiprocessors || Measured->TimeUs < ShortKernelUs;
  return {std::move(Result)};
}

} // namespace gpuopt
