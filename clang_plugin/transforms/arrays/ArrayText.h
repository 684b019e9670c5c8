/// How an array is declared and subscripted, for the transforms that change its layout or place.
#pragma once

#include "clang_plugin/transforms/kit/Draft.h"

namespace gpuopt::transform {

struct Dimension {
  int64_t Length = 0;
  const Expr *Size = nullptr; ///< Null if an initialiser gives it.
  Span Inside;                ///< Between its brackets.
};

/// Outermost first. Throws Refusal unless its own declaration spells all of them, outside macros.
std::vector<Dimension> dimensionsOf(const Survey &Code, const VarDecl &Array);

/// One element, named by a subscript for each dimension.
struct ElementUse {
  const ArraySubscriptExpr *Whole = nullptr;
  std::vector<const Expr *> Indices; ///< Outermost first.
};

/// All the uses of an array, or of a pointer that is used as one. Throws Refusal if any may depend
/// on where the elements lie: an address that is kept, a row that is passed on, or a sizeof.
std::vector<ElementUse> elementUsesOf(const KernelCode &Kernel, const VarDecl &Array);

/// States an assumption if code under an #if that this build skips mentions the array.
void assumeNoSkippedUse(const Survey &Code, const VarDecl &Array, Draft &Edit);

/// The __shared__ variables that the kernel's own functions use, in the order of their first use.
std::vector<const VarDecl *> sharedVariablesOf(const KernelCode &Kernel);

/// Throws Refusal if Bytes more of static shared memory would pass the limit in some launch.
void requireSharedRoom(const KernelCode &Kernel, uint64_t Bytes, Draft &Edit);

uint64_t bytesOf(const KernelCode &Kernel, QualType Type);

} // namespace gpuopt::transform
