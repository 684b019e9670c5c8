/// Takes conditions apart, so that they can be tested elsewhere.
#pragma once

#include "clang_plugin/transforms/merging/Text.h"

namespace gpuopt::transform::merging {

/// One operand of the `&&` or `||` of a guard, and the value that lets a thread through.
struct Clause {
  const Expr *Test = nullptr;
  bool Holds = true;
};
/// All that must be so for Condition to be Wanted.
std::vector<Clause> clausesOf(const Expr &Condition, bool Wanted);
/// What must be so for Part to run when Whole does, outermost first. Absent if Part lies in a
/// lambda or another statement.
std::optional<std::vector<Clause>> conditionsWithin(const KernelCode &Kernel, const Expr &Part,
                                                    const Expr &Whole);
/// As an operand of `&&` that is true if the clause lets the thread through.
std::string clauseText(const Copy &Text, const Clause &Part);
/// For `if (...) return;`, or for an `if` without `else` that IsLast in the kernel: what lets a
/// thread go on to the work. Empty for any other statement.
std::vector<Clause> guardOf(const Stmt &Statement, bool IsLast);

} // namespace gpuopt::transform::merging
