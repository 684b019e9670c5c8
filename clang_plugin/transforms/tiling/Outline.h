/// A kernel as a flat list of the declarations, statements and guards that lead to one statement.
#pragma once

#include "clang_plugin/transforms/kit/Loops.h"
#include "clang_plugin/transforms/kit/Spelling.h"

namespace gpuopt::transform::tiling {

struct Step {
  enum Form : uint8_t {
    Declare,
    Run,
    Move,  ///< A pointer parameter moves on, before any other use of it.
    Guard, ///< All later steps run only if it holds.
    Loop,  ///< All later steps are its body. It declares the counter, and its test follows it.
  };
  Form Kind = Run;
  const Stmt *Code = nullptr; ///< Of a guard, the condition.
  /// Null for the declaration of a type. In a guard, it means that Variable is at least Code.
  const VarDecl *Variable = nullptr;
  /// That the variable starts with. A statement that has one is a side branch: it runs only if
  /// Value holds, and a guard follows that turns those outputs away.
  const Expr *Value = nullptr;
  bool IsNegated = false;
  std::string Above, Beside; ///< Comments.
};
using Steps = std::vector<Step>;

/// The guards under which Condition is true, or false if Negated: one for each part of an `&&`.
Steps guardsOf(const Expr &Condition, bool Negated);

struct Outline {
  /// Without a Target, all steps come Before. Throws Refusal unless Target is reached through
  /// nothing but blocks, counted loops and `if`s, each of which ends its block.
  Outline(const KernelCode &Kernel, const Stmt *Target);

  Steps Before, After;
  std::string TargetComment;
};

} // namespace gpuopt::transform::tiling
