#include "clang_plugin/transforms/serial/MovedPointers.h"

#include "clang_plugin/transforms/kit/Dependence.h"

namespace gpuopt::transform::serial {

void anchorMovedPointers(const KernelCode &Kernel, const Stmt &Loop,
                         std::vector<MemoryAccess> &Accesses) {
  std::optional<Dependence> Flow;
  for (MemoryAccess &Each : Accesses) {
    const auto *Element = dyn_cast<ArraySubscriptExpr>(Each.Node);
    const VarDecl *Pointer = Element ? variableOf(*Element->getBase()) : nullptr;
    if (Each.At.OffsetBytes || !Each.At.Root || Each.Via || !Pointer ||
        !Pointer->getType()->isPointerType() || !Pointer->hasLocalStorage() ||
        llvm::is_contained(declaredIn(Loop), Pointer) ||
        llvm::any_of(Kernel.mentionsOf(*Pointer), [&](const DeclRefExpr *Mention) {
          const Use How = Kernel.useOf(*Mention);
          return How == Use::Escape || (How != Use::Read && contains(Loop, *Mention));
        }))
      continue;
    if (!Flow)
      Flow.emplace(Kernel);
    Symbol Base = Symbol::of(*Pointer);
    for (const Builtin Register : Flow->of(*Pointer).Builtins)
      Base.Inside.insert(Symbol::of(Register).Name);
    Each.At.OffsetBytes =
        Polynomial(Base) + polynomialOf(Kernel, *Element->getIdx()) *
                               Kernel.context().getTypeSizeInChars(Each.Type).getQuantity();
  }
}

} // namespace gpuopt::transform::serial
