/// merge-blocks: each block does the work of several that were neighbours along one axis.
#include "clang_plugin/transforms/kit/Dependence.h"
#include "clang_plugin/transforms/launch/BoundsText.h"
#include "clang_plugin/transforms/merging/Items.h"
#include "clang_plugin/transforms/merging/Prospects.h"

namespace gpuopt::transform {
using namespace merging;
namespace {

/// A gain below this is not worth a compilation.
constexpr double LeastPromise = 1.03;

/// The plain form: a loop over the merged blocks round the old body.
void loopOverBlocks(const KernelCode &Kernel, const Effects &Whole, Draft &Edit, Builtin Index,
                    unsigned Factor) {
  const bool Cooperates = !Whole.Barriers.empty() || Whole.uses(MemorySpace::Shared);
  const Dependence Flow(Kernel);
  const Items Merged(Kernel, Edit, Index, Factor);
  Copy Text = Merged.spelling();
  for (const ReturnStmt *Each : Whole.Returns) {
    if (!Kernel.loopsAround(*Each).empty())
      throw Refusal(fmt::format("line {} returns from inside a loop", Kernel.lineOf(*Each)));
    if (Cooperates && !Flow.controlOf(*Each).isUniformInBlock())
      throw Refusal(fmt::format("threads that return at line {} would go on to the barriers of the "
                                "next block's work",
                                Kernel.lineOf(*Each)));
    Text.replace(*Each, "continue");
  }
  std::string Body;
  if (Cooperates)
    Body += fmt::format("if ({} > 0) __syncthreads(); // Shared memory is about to be reused.\n",
                        Merged.Item);
  for (const ParmVarDecl *Each : Kernel.function().parameters())
    if (Kernel.isChanged(*Each)) {
      const std::string Name = Edit.freshName(Kernel.function(), wordsFor("item", Each->getName()));
      Body += fmt::format("auto {} = {};\n", Name, Each->getNameAsString());
      Text.rename(*Each, Name);
    }
  const Span Inside = insideOf(Kernel.survey(), Kernel.body());
  Body += StringRef(Text.text(Inside)).ltrim();
  Edit.replace(Inside, "\n" + Merged.declaration("so that fewer have to be started") +
                           Merged.loop(Body, {}, /*Unrolls=*/false));
}

std::string adviceFor(Builtin Index, unsigned Factor, const std::string &Reason) {
  return fmt::format("have each block do the work of {} along {}, {}", Factor, "xyz"[Index.Axis],
                     Reason);
}

class Offerer {
public:
  Offerer(const KernelCode &Kernel, Offers &Out)
      : Kernel(Kernel), Out(Out), Whole(effectsOf(Kernel, Kernel.body())), Outlook(Kernel) {}

  void offer() {
    if (Outlook.isAtRoof())
      return;
    bool IsFirst = true;
    for (unsigned Axis = 0; Axis < 3; ++Axis) {
      const Builtin Index{Builtin::BlockIdx, Axis};
      if (!Whole.Builtins.contains(Index) || !divides(Index, 2))
        continue;
      if (isMerged(Kernel, Index))
        IsFirst = false;
      else
        offerAlong(Index, std::exchange(IsFirst, false));
    }
  }

private:
  /// True if rounding the grid up to a multiple of Factor adds at most a quarter to its blocks.
  bool divides(Builtin Index, unsigned Factor) const {
    if (!Kernel.seen())
      return true;
    const uint64_t Blocks = Kernel.seen()->Launch.Grid[Index.Axis];
    return 4 * llvm::alignTo(Blocks, Factor) <= 5 * Blocks;
  }

  /// The first axis gets every factor, and the others only the one that most often wins.
  void offerAlong(Builtin Index, bool IsFirst) {
    std::optional<Plan> Planned;
    Savings Saved;
    try {
      requireMergeable(Kernel, Whole, Index);
    } catch (const Refusal &Cause) {
      if (Outlook.canSpare(2, Saved))
        Out.add(fmt::format("axis={}", "xyz"[Index.Axis]), [&](Draft &) { throw Cause; });
      return;
    }
    try {
      Planned = planInterleaving(Kernel, Index);
      Draft Trial(Kernel.survey());
      Saved = interleave(Kernel, Trial, *Planned, Index, 2);
    } catch (const Refusal &Cause) {
      if (IsFirst && Outlook.canSpare(2, Saved))
        Out.add(fmt::format("axis={}", "xyz"[Index.Axis]), [&](Draft &) { throw Cause; });
    }
    for (const unsigned Factor : {4U, 2U, 8U}) {
      if (!Saved.any() || !divides(Index, Factor) || !Outlook.canSpare(Factor, Saved) ||
          Outlook.gainOf(Factor, Saved) < LeastPromise || (Factor == 8 && Saved.Preloads > 6))
        continue;
      Out.add(fmt::format("factor={} axis={}", Factor, "xyz"[Index.Axis]), [&](Draft &Edit) {
        const Savings Made = interleave(Kernel, Edit, *Planned, Index, Factor);
        keepLaunchable(Kernel, Edit);
        Edit.advise(adviceFor(Index, Factor, Made.description()));
        Edit.promise(Outlook.gainOf(Factor, Made));
      });
      if (!IsFirst)
        break;
    }
    if (IsFirst && Outlook.hasBriefBlocks() && (!Saved.any() || !Whole.Barriers.empty()))
      offerLoops(Index, /*Most=*/Saved.any() ? 1 : 2);
  }

  void offerLoops(Builtin Index, unsigned Most) {
    for (const unsigned Factor : {4U, 16U, 2U}) {
      if (Most == 0 || !divides(Index, Factor) || !Outlook.canSpare(Factor, {}))
        continue;
      --Most;
      Out.add(fmt::format("factor={} axis={} form=loop", Factor, "xyz"[Index.Axis]),
              [&](Draft &Edit) {
                loopOverBlocks(Kernel, Whole, Edit, Index, Factor);
                Edit.advise(adviceFor(Index, Factor, "one after the other"));
                Edit.promise(Outlook.gainOf(Factor, {}));
              });
    }
  }

  const KernelCode &Kernel;
  Offers &Out;
  const Effects Whole;
  const Prospects Outlook;
};

} // namespace

void mergeBlocks(const KernelCode &Kernel, Offers &Out) { Offerer(Kernel, Out).offer(); }

} // namespace gpuopt::transform
