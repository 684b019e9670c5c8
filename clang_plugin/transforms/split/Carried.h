/// The variables through which one turn of a loop reaches the next.
#pragma once

#include "clang_plugin/transforms/kit/Loops.h"
#include "clang_plugin/transforms/reductions/Folds.h"

namespace gpuopt::transform {

/// A variable, or a member of one, that a loop does nothing to but fold operands into it.
struct Accumulator {
  const VarDecl *Variable = nullptr;
  std::string Name; ///< As "force.x".
  QualType Type;    ///< A number, or an array of them.
  FoldKind Kind;
  std::optional<Selection> Choice; ///< Set if other variables record which operand won.
};

/// Throws Refusal if a turn depends on an earlier one through any other variable, or if code after
/// the loop needs what its last turn left. Adds to Assumptions what it cannot prove.
std::vector<Accumulator> accumulatorsOf(const KernelCode &Kernel, const CountedLoop &Head,
                                        std::set<std::string> &Assumptions);

/// True if Variable is all zeros whenever Loop starts.
bool isZeroAt(const KernelCode &Kernel, const Stmt &Loop, const VarDecl &Variable);

} // namespace gpuopt::transform
