/// Cheaper ways to write one operation, which change its result by no more than rounding does.
#pragma once

#include "clang_plugin/transforms/math/MathSites.h"
#include "clang_plugin/transforms/math/NestedEdit.h"

namespace gpuopt::transform {

/// These return false if the site is of another form.

/// pow with a small whole or half exponent becomes a product or a root, and with base 2, exp2.
bool writePowerOut(NestedEdit &Edit, const MathSite &Site);
/// `a / sqrt(b)` becomes `a * rsqrt(b)`, also where a variable holds the root.
bool multiplyByRoot(NestedEdit &Edit, const MathSite &Site);
/// Writes the division as a product with Inverse, which is fit to be an operand.
void multiplyBy(NestedEdit &Edit, const MathSite &Division, const std::string &Inverse);

/// The variables that Value is computed from, if it reads nothing else and has no effect.
std::optional<std::set<const VarDecl *>> plainInputsOf(const KernelCode &Kernel, const Expr &Value);
/// True if Code may change one of Variables, or declares one of that name.
bool disturbs(const KernelCode &Kernel, const Stmt &Code,
              const std::set<const VarDecl *> &Variables);

} // namespace gpuopt::transform
