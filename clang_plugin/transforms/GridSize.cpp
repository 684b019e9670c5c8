/// Launches more or fewer blocks of a kernel whose loops share the work out over any grid.
#include "analyzers/Occupancy.h"
#include "clang_plugin/transforms/launch/Coverage.h"
#include "clang_plugin/transforms/launch/Residency.h"

#include <bit>

namespace gpuopt::transform {
namespace {

/// Stands in for the turns of a loop whose bound is not known.
constexpr uint64_t ManyTurns = 1024;
constexpr uint64_t MostBlocksAlongAnAxis = 65535;

/// How many times as many blocks along Axis would still each have work.
uint64_t turnsAlong(const ThreadUse &Threads, unsigned Axis) {
  uint64_t Most = 1;
  for (const StridedLoop &Each : Threads.Axes[Axis].Loops) {
    const std::optional<int64_t> Bound = Each.Bound.observedValue(Threads.Kernel);
    const std::optional<int64_t> Step = Each.Step.Value.observedValue(Threads.Kernel);
    if (Each.OverBlocks)
      Most = std::max(Most, Bound > 0 && Step > 0 ? llvm::divideCeil(*Bound, *Step) : ManyTurns);
  }
  return Most;
}

/// As near to Wanted blocks as factors of two come, without blocks that would have no work.
Dim3 gridNear(const ThreadUse &Threads, uint64_t Wanted) {
  Dim3 Grid = Threads.Kernel.seen()->Launch.Grid;
  for (const unsigned Axis : {2, 1, 0}) {
    if (!Threads.Axes[Axis].SharesOutBlocks)
      continue;
    const uint64_t Now = volume(Grid);
    if (Now >= 2 * Wanted)
      Grid[Axis] = std::max<uint64_t>(Wanted / (Now / Grid[Axis]), 1);
    else if (Now < Wanted)
      Grid[Axis] *= std::clamp<uint64_t>(
          std::min(std::bit_ceil(llvm::divideCeil(Wanted, Now)), turnsAlong(Threads, Axis)), 1,
          std::max<uint64_t>(MostBlocksAlongAnAxis / Grid[Axis], 1));
  }
  return Grid;
}

void resize(const ThreadUse &Threads, const Dim3 &Grid, Draft &Edit) {
  const KernelCode &Kernel = Threads.Kernel;
  LaunchShape Shape = Kernel.seen()->Launch;
  LaunchChange Change;
  for (unsigned Axis = 0; Axis < 3; ++Axis) {
    if (Grid[Axis] == Shape.Grid[Axis])
      continue;
    // A grid that follows the input still does, up to what fills the card.
    const unsigned Factor = std::max(Grid[Axis] / Shape.Grid[Axis], 1U);
    Change.Grid[Axis] = term::times(term::grid(Axis), term::number(Factor));
    const auto IsAsSeen = [&](const LaunchSite &Site) { return Site.Grid == Shape.Grid; };
    if (Factor == 1 || !llvm::all_of(Kernel.launches(), IsAsSeen))
      Change.Grid[Axis] =
          term::binary(LaunchTerm::Min, Change.Grid[Axis], term::number(Grid[Axis]));
    if (!Threads.turnsAreIndependent(Axis) || Threads.blocksCooperate() || Threads.HasHiddenReads) {
      Edit.assume("the kernel is written for any number of blocks");
      Edit.loosen(Threads.mayReorderSums() ? FixClass::Rounding : FixClass::Exact);
    }
  }
  Edit.advise(
      fmt::format("launch {} blocks instead of {}: the grid-stride loop shares the work out",
                  toString(Grid), toString(Shape.Grid)));
  Shape.Grid = Grid;
  Edit.promise(std::max(gainFromResidency(*Kernel.seen(), Shape), SlightGain));
  Edit.relaunch(std::move(Change));
}

} // namespace

void gridSize(const KernelCode &Kernel, Offers &Out) {
  const Observed *Seen = Kernel.seen();
  if (!Seen || isAtTheRoof(Kernel))
    return;
  const ThreadUse Threads(Kernel);
  if (llvm::none_of(Threads.Axes, std::mem_fn(&AxisUse::SharesOutBlocks))) {
    if (llvm::any_of(Threads.Axes, std::mem_fn(&AxisUse::ReadsGridDim)))
      throw Refusal("it uses blockIdx or gridDim for more than a grid-stride loop");
    return;
  }
  const uint64_t Room =
      uint64_t{occupancyOf(Seen->Gpu, Seen->Uses, Seen->Launch).Blocks} * Seen->Gpu.Multiprocessors;
  std::set<Dim3> Offered{Seen->Launch.Grid};
  for (const unsigned Waves : {4, 1, 16})
    if (const Dim3 Grid = gridNear(Threads, Waves * Room); Room > 0 && Offered.insert(Grid).second)
      Out.add("grid=" + toString(Grid), [&](Draft &Edit) { resize(Threads, Grid, Edit); });
}

} // namespace gpuopt::transform
