/// Exchanges x with another axis of the launch, so that neighbouring lanes walk along memory.
#include "clang_plugin/transforms/launch/Coverage.h"
#include "clang_plugin/transforms/launch/Reordering.h"
#include "clang_plugin/transforms/launch/Strides.h"

namespace gpuopt::transform {
namespace {

constexpr unsigned MostThreadsAlongZ = 64;

/// With OnlyInBlock, blockIdx and gridDim stay.
void swapReads(const KernelCode &Kernel, unsigned Axis, bool OnlyInBlock, Draft &Edit) {
  for (const PseudoObjectExpr *Mention : Kernel.all<PseudoObjectExpr>()) {
    const std::optional<Builtin> Read = builtinOf(*Mention);
    if (!Read || (Read->Axis != 0 && Read->Axis != Axis) ||
        (OnlyInBlock && (Read->Kind == Builtin::BlockIdx || Read->Kind == Builtin::GridDim)))
      continue;
    if (const FunctionDecl &Owner = *Kernel.functionOf(*Mention); Kernel.isShared(Owner))
      throw Refusal(Owner.getNameAsString() + " reads the thread's indices for other kernels too");
    // The text of a default value belongs to all who use the function or the class.
    for (const Stmt *Above = Mention; Above; Above = Kernel.parentOf(*Above))
      if (isa<CXXDefaultArgExpr, CXXDefaultInitExpr>(Above))
        throw Refusal("a default value reads the thread's indices, perhaps for other kernels too");
    Edit.replace(*Mention, Builtin{Read->Kind, Axis - Read->Axis}.spelling());
  }
}

/// The blocks along To that do what those along From did.
LaunchTerm blocksAlong(const ThreadUse &Threads, unsigned From, unsigned To, Draft &Edit) {
  const std::optional<Dim3> Block = Threads.Kernel.fixedBlock();
  if (!Block)
    throw Refusal("the source does not fix its block, so the grid cannot be cut anew");
  if ((*Block)[From] == (*Block)[To])
    return term::grid(From);
  const AxisUse &Along = Threads.Axes[From];
  if (Along.SharesOutBlocks && Along.SharesOutThreads && Threads.turnsAreIndependent(From))
    return term::divideUp(threadsAlong(From), term::block(To));
  if (const std::optional<LaunchTerm> Blocks = blocksToCover(Threads, From, (*Block)[To], Edit))
    return *Blocks;
  throw Refusal("the new grid could have more threads, and no bounds check is sure to stop them");
}

/// The block keeps its shape, and the grid is cut anew.
void swapIndices(const ThreadUse &Threads, unsigned Axis, Draft &Edit) {
  if (Threads.blocksCooperate())
    throw Refusal("a block's threads work together, and the swap would give them other elements");
  if (!Threads.Axes[0].OnlyNumbersGrid || !Threads.Axes[Axis].OnlyNumbersGrid)
    throw Refusal("it uses a thread's place in its block, or the block's own number");
  swapReads(Threads.Kernel, Axis, false, Edit);
  LaunchChange Change;
  Change.Grid[0] = blocksAlong(Threads, Axis, 0, Edit);
  Change.Grid[Axis] = blocksAlong(Threads, 0, Axis, Edit);
  Edit.advise(fmt::format("let threadIdx.x choose the column: swap x and {} in the thread and "
                          "block indices, and size the grid to match",
                          "xyz"[Axis]));
  Edit.relaunch(std::move(Change));
}

/// Each block keeps its elements, and is turned on its side.
void swapThreads(const ThreadUse &Threads, unsigned Axis, Draft &Edit) {
  const KernelCode &Kernel = Threads.Kernel;
  if (Threads.blocksCooperate() && !Kernel.seen())
    throw Refusal("a block's threads work together, so only a run can check the swap");
  if (Threads.blocksCooperate())
    Edit.assume("the threads of a warp never rely on running in step");
  const std::optional<Dim3> Block = Kernel.fixedBlock();
  if (Axis == 2 && (!Block || (*Block)[0] > MostThreadsAlongZ))
    throw Refusal("a block could come to more than 64 threads along z");
  swapReads(Kernel, Axis, true, Edit);
  LaunchChange Change;
  std::swap(Change.Block[0], Change.Block[Axis]);
  Edit.advise(fmt::format("let threadIdx.x choose the column: swap x and {} in threadIdx, blockDim "
                          "and the block's shape",
                          "xyz"[Axis]));
  Edit.relaunch(std::move(Change));
}

} // namespace

void swapAxes(const KernelCode &Kernel, Offers &Out) {
  const ThreadUse Threads(Kernel);
  const auto Scatter = [&](unsigned Axis) {
    return scatterOf(Threads,
                     [&](const Polynomial &Offset) { return Threads.strideAlong(Offset, Axis); });
  };
  std::optional<unsigned> Best;
  for (const unsigned Axis : {1, 2})
    if (Threads.Axes[Axis].ReadsThread && (!Best || Scatter(Axis) < Scatter(*Best)))
      Best = Axis;
  // Where the source does not show a gain, a finding is still worth a timed trial.
  const bool IsUnreadable = Kernel.lead() && Scatter(0) == 0 && Best && Scatter(*Best) == 0;
  if (!Best || !(Scatter(*Best) < Scatter(0) || IsUnreadable || (Kernel.lead() && Kernel.seen())))
    return;
  if (Threads.HasHiddenReads)
    throw Refusal("a library, assembly or code under an #if reads the thread's indices too");
  if (!Threads.Done.WarpOperations.empty() || Threads.Axes[0].ReadsLane)
    throw Refusal("the lanes of a warp work together, and the swap would part them");
  const double Gain = gainFromScatter(Scatter(0), Scatter(*Best));
  Out.add(fmt::format("axis={} scope=indices", "xyz"[*Best]), [&](Draft &Edit) {
    swapIndices(Threads, *Best, Edit);
    noteReordering(Threads, Edit);
    Edit.promise(Gain);
  });
  Out.add(fmt::format("axis={} scope=threads", "xyz"[*Best]), [&](Draft &Edit) {
    swapThreads(Threads, *Best, Edit);
    noteReordering(Threads, Edit);
    Edit.promise(std::max(0.8 * Gain, 1.02));
  });
}

} // namespace gpuopt::transform
