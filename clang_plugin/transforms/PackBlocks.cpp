/// Makes small blocks the rows of a larger one, so that warps are full and fewer blocks start.
#include "clang_plugin/transforms/kit/Launches.h"
#include "clang_plugin/transforms/launch/Residency.h"
#include "clang_plugin/transforms/merging/Items.h"

namespace gpuopt::transform {
namespace {

using namespace merging;

constexpr Builtin BlockIndex{Builtin::BlockIdx, 0};
constexpr Builtin RowIndex{Builtin::ThreadIdx, 1};
/// Blocks of more threads fill a multiprocessor before they reach its limit on blocks.
constexpr unsigned SmallBlock = 64;

void pack(const KernelCode &Kernel, unsigned Threads, Draft &Edit) {
  LaunchChange Change;
  const std::optional<Dim3> Fixed = Kernel.fixedBlock();
  Change.Block[1] = Fixed ? term::number(Threads / (*Fixed)[0])
                          : term::divideUp(term::number(Threads), term::block(0));
  Change.Grid[0] = term::divideUp(term::grid(0), Change.Block[1]);
  const std::string Count = newParameter(Kernel, Edit, Change, "num blocks", term::grid(0));
  Edit.relaunch(std::move(Change));
  if (!Fixed)
    Edit.assume("every launch has blocks of one row");

  const std::string Block = Edit.freshName(Kernel.function(), "block id");
  Edit.addBefore(Kernel, *Kernel.body().body_front(),
                 fmt::format("// Each row of a block does the work of one small block, so that "
                             "warps are full.\n"
                             "const unsigned {0} = blockIdx.x * blockDim.y + threadIdx.y;\n"
                             "if ({0} >= unsigned({1}))\nreturn;\n\n",
                             Block, Count));
  for (const Expr *Read : readsOf(Kernel, BlockIndex))
    Edit.replace(*Read, Block);
  for (const Expr *Read : readsOf(Kernel, sizeOf(BlockIndex)))
    Edit.replace(*Read, "unsigned(" + Count + ")");
}

} // namespace

void packBlocks(const KernelCode &Kernel, Offers &Out) {
  const Observed *Seen = Kernel.seen();
  if (!Seen || isAtTheRoof(Kernel))
    return;
  const Dim3 &Old = Seen->Launch.Block;
  const Effects Whole = effectsOf(Kernel, Kernel.body());
  if (Old[0] > SmallBlock || volume(Old) != Old[0] || !Whole.Builtins.contains(BlockIndex) ||
      Whole.Builtins.contains(RowIndex) || Whole.Builtins.contains(sizeOf(RowIndex)))
    return;
  for (const unsigned Threads : {128, 256}) {
    LaunchShape New = Seen->Launch;
    New.Block[1] = Threads / Old[0];
    New.Grid[0] = llvm::divideCeil(New.Grid[0], New.Block[1]);
    if (volume(New.Grid) < Seen->Gpu.Multiprocessors || Seen->Launch.Grid[0] < 2 * New.Block[1])
      return;
    Out.add(fmt::format("threads={}", Threads), [&](Draft &Edit) {
      // Rows that are whole warps keep their lanes.
      const bool KeepsWarps = Kernel.fixedBlock() && Old[0] % WarpSize == 0;
      if (!Whole.Barriers.empty() || Whole.uses(MemorySpace::Shared) ||
          (Whole.cooperates() && !KeepsWarps))
        throw Refusal("the threads of each of its blocks work together");
      requireMergeable(Kernel, Whole, BlockIndex);
      if (Kernel.function().hasAttr<CUDALaunchBoundsAttr>())
        throw Refusal("its launch bounds are for the present block");
      pack(Kernel, Threads, Edit);
      Edit.advise(fmt::format("make {} of its blocks the rows of one", New.Block[1]));
      Edit.promise(std::max(gainFromResidency(*Seen, New), 1.15));
    });
    if (!Out.All.back().Made.Refusal.empty())
      return;
  }
}

} // namespace gpuopt::transform
