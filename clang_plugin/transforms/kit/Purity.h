/// Whether an expression may be evaluated twice, or in another order.
#pragma once

#include "clang_plugin/transforms/kit/Effects.h"

namespace gpuopt::transform {

/// Unlike Clang's own test, this looks into calls, and so lets threadIdx and min pass.
inline bool hasSideEffect(const KernelCode &Kernel, const Expr &Value) {
  if (!Value.HasSideEffects(Kernel.context()))
    return false;
  const Effects Done = effectsOf(Kernel, Value);
  return Value.HasSideEffects(Kernel.context(), /*IncludePossibleEffects=*/false) ||
         !Done.Barriers.empty() || !Done.WarpOperations.empty() || !Done.Opaque.empty() ||
         llvm::any_of(Done.Written, [&](const VarDecl *Each) { return mentions(Value, *Each); }) ||
         llvm::any_of(Done.Accesses,
                      [](const MemoryAccess &Each) { return Each.writes() || Each.isVolatile(); });
}

} // namespace gpuopt::transform
