/// What the conditions round a piece of a kernel say about its integers.
#pragma once

#include "clang_plugin/transforms/kit/Polynomial.h"

namespace gpuopt::transform {

/// Each of these is below zero if Condition has the value Holds.
std::vector<Polynomial> negativesIf(const KernelCode &Kernel, const Expr &Condition, bool Holds,
                                    const CallFrame *Frame = nullptr);
/// Each of these is below zero wherever Code runs, by the tests round it and the early exits above
/// it. A variable that changes stands for its value at the test.
std::vector<Polynomial> negativesAt(const KernelCode &Kernel, const Stmt &Code);

/// True if Factor multiplies a term of Value. One inside another symbol does not count.
bool hasFactor(const Polynomial &Value, const Symbol &Factor);
inline bool hasFactor(const Polynomial &Value, Builtin Register) {
  return hasFactor(Value, Symbol::of(Register));
}

} // namespace gpuopt::transform
