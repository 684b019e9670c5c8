#include "rules/LaunchShapes.h"

#include "analyzers/Occupancy.h"
#include "rules/BlockArguments.h"
#include "rules/Wording.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

namespace gpuopt {

bool reads(const Facts &Known, Op Register, std::optional<unsigned> Axis) {
  return std::ranges::any_of(Known.Exprs, [&](const Expr &Node) {
    return Node.Kind == Register && (!Axis || Node.Value == *Axis);
  });
}

/// True if a thread's number picks its place in a shared array, whose size then follows the
/// block's.
static bool hasSlotPerThread(const KernelView &Kernel, bool Dynamic) {
  const Facts &Known = Kernel.facts();
  return std::ranges::any_of(Known.Accesses, [&](const Access &At) {
    return At.In == Space::Shared && Known.Buffers[*At.Target].Bytes.has_value() != Dynamic &&
           !dependsOn(Known, At.Address, Op::Recurrence) &&
           Kernel.strideAlong(At.Address, 0).value_or(0) != 0 &&
           Kernel.evaluator((volume(Kernel.launch().Block) - 1) / WarpSize).lanesAt(At) != 0;
  });
}

/// True if the number of blocks along the axis has to make up for their size. Otherwise a block's
/// number is an item of work, which its threads share however many they are.
static bool gridFollowsBlock(const KernelView &Kernel, unsigned Axis) {
  return tilesByBlock(Kernel.facts(), Axis) ||
         std::ranges::count(argumentsTiedToBlock(Kernel, Axis), BlockArgument::Meaning::Items,
                            &BlockArgument::Counts) > 0;
}

std::optional<Fix> withBlock(const KernelView &Kernel, const Dim3 &Block) {
  const Facts &Known = Kernel.facts();
  const LaunchShape &Old = Kernel.launch();
  Relaunch Anew{{.Grid = Old.Grid, .Block = Block, .DynamicSharedBytes = Old.DynamicSharedBytes}};
  LaunchShape &New = Anew.Launch;
  if (Block == Old.Block || volume(Block) > Known.MaxThreads.value_or(1024) ||
      (volume(Block) > volume(Old.Block) && hasSlotPerThread(Kernel, false)))
    return std::nullopt;
  std::vector<std::string> With;
  std::map<unsigned, uint64_t> ByOffset;
  for (unsigned Axis = 0; Axis < 3; ++Axis) {
    const std::vector<BlockArgument> Tied = argumentsTiedToBlock(Kernel, Axis);
    for (const BlockArgument &Each : Tied) {
      const std::optional<ArgumentValue> Value = rescaled(Each, Old.Block[Axis], Block[Axis]);
      // One argument may stand for the side of a square block.
      const bool IsNew = Value && ByOffset.try_emplace(Value->Offset, Value->Bits).second;
      if (!Value || ByOffset[Value->Offset] != Value->Bits)
        return std::nullopt;
      if (IsNew && Block[Axis] != Old.Block[Axis]) {
        Anew.Arguments.push_back(*Value);
        With.push_back(fmt::format("{} = {}", Each.Which.Name, Value->Bits));
      }
    }
    if (Block[Axis] == Old.Block[Axis])
      continue;
    if (Tied.empty() && !reads(Known, Op::BlockDim, Axis))
      return std::nullopt;
    // A grid-stride loop feeds larger blocks without taking blocks away.
    if (gridFollowsBlock(Kernel, Axis) &&
        !(reads(Known, Op::GridDim, Axis) && Block[Axis] > Old.Block[Axis]))
      New.Grid[Axis] = (uint64_t{Old.Grid[Axis]} * Old.Block[Axis] + Block[Axis] - 1) / Block[Axis];
  }
  if (hasSlotPerThread(Kernel, true))
    New.DynamicSharedBytes = Old.DynamicSharedBytes * volume(Block) / volume(Old.Block);
  if (const Evidence *Measured = Kernel.evidence();
      Measured && occupancyOf(Measured->Gpu, Measured->Uses, New).Blocks == 0)
    return std::nullopt;
  if (New.DynamicSharedBytes != Old.DynamicSharedBytes)
    With.push_back(fmt::format("{} bytes of shared memory", New.DynamicSharedBytes));
  Fix Change{.Advice = fmt::format("launch {} blocks of {} threads{}", toString(New.Grid),
                                   toString(Block), With.empty() ? "" : ", with " + listed(With)),
             .Rewrites = {Anew}};
  if (Known.UsesBarrier || Known.UsesWarpPrimitives)
    Change.Assumes = "the kernel is written for any block size";
  return Change;
}

/// The most threads up to Limit that make up whole items. Where it can, it shares the launch's
/// items out evenly, since such kernels often have no test for the last block's end.
static unsigned wholeItemsIn(const KernelView &Kernel, unsigned Axis, unsigned Limit) {
  const unsigned Group = threadsPerItem(Kernel, Axis);
  if (Group == 1 || !gridFollowsBlock(Kernel, Axis))
    return Limit;
  const LaunchShape &Old = Kernel.launch();
  const uint64_t Items = uint64_t{Old.Grid[Axis]} * Old.Block[Axis] / Group;
  for (unsigned Each = Limit / Group; 2 * Each > Limit / Group; --Each)
    if (Items % Each == 0)
      return Each * Group;
  return Limit / Group * Group;
}

std::optional<Fix> withThreads(const KernelView &Kernel, unsigned Threads) {
  Dim3 Block = Kernel.launch().Block;
  const unsigned Axis = Block[2] > 1 ? 2 : Block[1] > 1 || Kernel.usesAxis(1) ? 1 : 0;
  Block[Axis] = wholeItemsIn(Kernel, Axis, Threads / (volume(Block) / Block[Axis]));
  return Block[Axis] == 0 || Block[2] > 64 ? std::nullopt : withBlock(Kernel, Block);
}

LaunchShape launchAfter(const SwapAxes &Swap, const LaunchShape &Old) {
  LaunchShape New = Old;
  const auto Recut = [&](unsigned From, unsigned To) {
    return (uint64_t{Old.Grid[From]} * Old.Block[From] + Old.Block[To] - 1) /
           std::max(Old.Block[To], 1U);
  };
  if (Swap.Of == SwapAxes::Scope::Threads) {
    std::swap(New.Block[0], New.Block[Swap.Axis]);
  } else {
    New.Grid[0] = Recut(Swap.Axis, 0);
    New.Grid[Swap.Axis] = Recut(0, Swap.Axis);
  }
  return New;
}

Fix withBounds(const KernelView &Kernel, unsigned MinBlocks) {
  const auto Threads = static_cast<unsigned>(volume(Kernel.launch().Block));
  return {.Advice = fmt::format("declare the kernel __launch_bounds__({}, {})", Threads, MinBlocks),
          .Rewrites = {BoundLaunch{Threads, MinBlocks}}};
}

std::vector<Fix> launchesToSearch(const KernelView &Kernel) {
  const Evidence &Measured = *Kernel.evidence();
  std::vector<Fix> Fixes;
  if (Measured.Input.Cooperative || volume(Measured.Input.Cluster) > 0)
    return Fixes;
  std::set<Dim3> Blocks;
  const auto Add = [&](const std::optional<Fix> &Change) {
    if (Change && Blocks.insert(std::get<Relaunch>(Change->Rewrites[0]).Launch.Block).second)
      Fixes.push_back(*Change);
  };
  for (const unsigned Threads : {256, 128, 512, 1024})
    Add(withThreads(Kernel, Threads));
  // Threads that share one item may be more than it has work for, and all wait at each barrier.
  if (!gridFollowsBlock(Kernel, 0))
    for (const unsigned Threads : {64, 32})
      Add(withThreads(Kernel, Threads));
  if (Kernel.launch().Block[1] > 1 && Kernel.launch().Block[2] == 1)
    for (const Dim3 &Block : {Dim3{32, 8, 1}, Dim3{128, 2, 1}})
      Add(withBlock(Kernel, Block));
  const Occupancy Resident = occupancyOf(Measured.Gpu, Measured.Uses, Kernel.launch());
  if (Resident.Cause == Occupancy::Limit::Registers)
    Fixes.push_back(withBounds(Kernel, Resident.Blocks + 1));
  // ptxas aims at many resident warps. Told that few will do, it keeps more in registers.
  if (!Kernel.facts().Loops.empty() && Resident.Blocks > 1)
    Fixes.push_back(withBounds(Kernel, 1));
  return Fixes;
}

} // namespace gpuopt
