/// Reads the head of a `for` loop.
#pragma once

#include "clang_plugin/transforms/kit/Polynomial.h"

namespace gpuopt::transform {

/// `for (Counter = Start; Counter Test Bound; Counter += Step)`, whose body changes neither the
/// counter nor a variable in Bound or Step.
struct CountedLoop {
  const ForStmt *Loop = nullptr;
  const VarDecl *Counter = nullptr;
  bool DeclaresCounter = false;
  const Expr *Start = nullptr;
  BinaryOperatorKind Test = BO_LT; ///< With the counter on its left.
  const Expr *Bound = nullptr;
  const Expr *Step = nullptr; ///< Null for ++ and --.
  bool CountsDown = false;

  /// Negative if it counts down.
  Polynomial stride(const KernelCode &Kernel) const;
  /// If the source fixes them.
  std::optional<int64_t> constantTurns(const KernelCode &Kernel) const;
  /// In the replayed launch, for the first thread of the first block. For choosing, not for proofs.
  std::optional<int64_t> observedTurns(const KernelCode &Kernel) const;
};

std::optional<CountedLoop> countedLoopOf(const KernelCode &Kernel, const Stmt &Code);

/// Code itself, or the loop under its pragma.
const Stmt &withoutPragma(const Stmt &Code);

} // namespace gpuopt::transform
