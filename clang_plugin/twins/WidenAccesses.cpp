#include "clang_plugin/twins/Rewrites.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/ScalarEvolution.h>

using namespace llvm;

namespace gpuopt {

constexpr Align WidestAccess = Align::Constant<16>();
/// The compiler unrolls a loop of up to about this many turns by itself. LLVM counts one more, for
/// the last test at the loop's head.
constexpr unsigned LongestUnrolled = 64;

/// Tells the optimiser that Roots are aligned and disjoint, and which integer arguments are
/// multiples of a power of two up to Elements.
static void stateAlignment(Workbench &Bench, ArrayRef<Value *> Roots, unsigned Elements) {
  for (Value *Root : Roots) {
    Builder Build(Bench.bodyStart());
    if (auto *Input = dyn_cast<Argument>(Root))
      Input->addAttr(Attribute::getWithAlignment(Build.getContext(), WidestAccess));
    else if (auto *Variable = dyn_cast<GlobalVariable>(Root))
      Variable->setAlignment(std::max(WidestAccess, Variable->getAlign().valueOrOne()));
    else if (auto *Load = dyn_cast<LoadInst>(Root))
      Load->setMetadata(LLVMContext::MD_align,
                        MDNode::get(Build.getContext(),
                                    ConstantAsMetadata::get(Build.getInt64(WidestAccess.value()))));
  }
  // Clearing bits that are clear already tells the optimiser that a size is a multiple.
  std::vector<std::pair<Value *, unsigned>> Sizes;
  Oracle Known = Bench.oracle();
  for (Value *Input : Bench.integerArguments())
    if (const int64_t Size = Known.valueOf(Input).value_or(0);
        Size > 0 && Input->getType()->getIntegerBitWidth() >= 32)
      Sizes.emplace_back(Input, std::min<uint64_t>(Elements, Size & -Size));
  for (const auto &[Input, Multiple] : Sizes) {
    Builder Build(Bench.bodyStart());
    if (Multiple > 1)
      replaceOtherUses(*Input,
                       *cast<Instruction>(Build.CreateAnd(
                           Input, ConstantInt::getSigned(Input->getType(), -int64_t{Multiple}))));
  }
  separate(Bench, Roots);
}

void rewrite(Workbench &Bench, const WidenAccesses &Widen) {
  SetVector<Value *> Roots;
  for (const SiteId Id : Widen.Accesses) {
    Roots.insert(&Bench.rootAt(Id));
    Loop *Home = Bench.Kernel.get<LoopAnalysis>().getLoopFor(Bench.at(Id).getParent());
    if (!Home || !Home->getLoopLatch())
      continue;
    // A short loop is unrolled whole anyway. In a long one, the user's wide loop would be unrolled
    // four times.
    const unsigned Turns =
        Bench.Kernel.get<ScalarEvolutionAnalysis>().getSmallConstantTripCount(Home);
    if (Bench.oracle().stepIn(getLoadStorePointerOperand(&Bench.at(Id)), *Home) <=
        WidestAccess.value())
      unroll(*Home->getLoopLatch()->getTerminator(),
             Turns > 0 && Turns <= LongestUnrolled + 1 ? 0 : 4 * Widen.Elements);
  }
  Bench.PromisedBytes =
      2 * Bench.Kernel.layout().getTypeStoreSize(getLoadStoreType(&Bench.at(Widen.Accesses.at(0))));
  stateAlignment(Bench, Roots.getArrayRef(), 4 * Widen.Elements);
}

} // namespace gpuopt
