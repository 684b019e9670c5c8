/// merge-threads: a block keeps its work and its shared memory, and does it with fewer threads.
#include "clang_plugin/transforms/merging/Items.h"
#include "clang_plugin/transforms/merging/Prospects.h"

namespace gpuopt::transform {
using namespace merging;
namespace {

constexpr unsigned WarpSize = 32;
constexpr size_t MostOffers = 4;

/// Lanes that pass values to each other must still be in one warp, in the same order.
void requireWholeWarps(const KernelCode &Kernel, const Effects &Whole, Builtin Index,
                       unsigned Factor) {
  if (Whole.WarpOperations.empty() &&
      llvm::none_of(Whole.Accesses, std::mem_fn(&MemoryAccess::isVolatile)))
    return;
  const std::optional<Dim3> Block = Kernel.fixedBlock();
  if (!Block || (*Block)[0] % (Index.Axis == 0 ? WarpSize * Factor : WarpSize) != 0)
    throw Refusal("its lanes work together, and the smaller block might not keep warps whole");
}

/// Along x a row must stay wide enough to coalesce, and any block must keep a warp.
bool suits(const Dim3 &Block, unsigned Axis, unsigned Factor) {
  return Block[Axis] % Factor == 0 && Block[0] * Block[1] * Block[2] / Factor >= WarpSize &&
         (Axis > 0 || Block[0] / Factor >= WarpSize);
}

} // namespace

/// Threads that do not work together gain as much from merge-blocks, which starts fewer blocks too.
void mergeThreads(const KernelCode &Kernel, Offers &Out) {
  const Effects Whole = effectsOf(Kernel, Kernel.body());
  const Prospects Outlook(Kernel);
  const Dim3 Block =
      Kernel.seen() ? Kernel.seen()->Launch.Block : Kernel.fixedBlock().value_or(Dim3{256, 1, 1});
  if (Whole.Barriers.empty() || Outlook.isAtRoof() || Outlook.waves() < 0.5)
    return;
  for (const unsigned Axis : {1U, 2U, 0U}) {
    const Builtin Index{Builtin::ThreadIdx, Axis};
    if (!Whole.Builtins.contains(Index) || !suits(Block, Axis, 2) || isMerged(Kernel, Index))
      continue;
    std::optional<Plan> Planned;
    for (const unsigned Factor : {4U, 2U, 8U}) {
      if (!suits(Block, Axis, Factor) || Out.All.size() == MostOffers)
        continue;
      Out.add(fmt::format("factor={} axis={}", Factor, "xyz"[Axis]), [&](Draft &Edit) {
        if (!Planned) {
          requireMergeable(Kernel, Whole, Index);
          Planned = planInterleaving(Kernel, Index);
        }
        requireWholeWarps(Kernel, Whole, Index, Factor);
        const Savings Made = interleave(Kernel, Edit, *Planned, Index, Factor);
        Edit.advise(fmt::format("have each thread do the work of {} along {}, {}", Factor,
                                "xyz"[Axis], Made.description()));
        Edit.promise(Outlook.gainOf(Factor, Made));
      });
      if (!Planned)
        break;
    }
  }
}

} // namespace gpuopt::transform
