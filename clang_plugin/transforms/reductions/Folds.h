/// Recognises sums, products, maxima and the like, whose operands may be taken in any order.
#pragma once

#include "clang_plugin/transforms/kit/Spelling.h"

namespace gpuopt::transform {

enum class FoldKind : uint8_t { Sum, Product, Max, Min, Or, And, Xor };

/// True if the two are written alike, and name the same variables.
bool isSameValue(const KernelCode &Kernel, const Expr &First, const Expr &Second);
/// True if nothing takes its value.
bool isWholeStatement(const KernelCode &Kernel, const Expr &Value);
/// The kind of `+`, `+=` and so on. A difference has none.
std::optional<FoldKind> foldKindOf(BinaryOperatorKind Operator);

/// As `a + b`, `fmaxf(a, b)` or `a > b ? a : b`.
struct Combination {
  FoldKind Kind;
  const Expr *Left = nullptr;
  const Expr *Right = nullptr;
  const BinaryOperator *Test = nullptr; ///< Of the last form.
};
std::optional<Combination> combinationOf(const KernelCode &Kernel, const Expr &Value);

/// As `if (ok && v > best) { best = v; where = j; }`.
struct Selection {
  FoldKind Kind;
  bool KeepsFirst = true; ///< Of equal values.
  const BinaryOperator *Setting = nullptr;
  const Expr *Compared = nullptr; ///< The target, where the condition reads it.
  std::vector<const Expr *> Guards;
  std::vector<const BinaryOperator *> Companions; ///< The other assignments.
};
std::optional<Selection> selectionOf(const KernelCode &Kernel, const IfStmt &Branch);

/// A statement that takes one more operand into an accumulator.
struct Fold {
  FoldKind Kind;
  /// Where the statement names the accumulator in that role, without casts. The target is first.
  std::vector<const Expr *> Own;
  std::optional<Selection> Choice;
};
/// Target is an lvalue that is written.
std::optional<Fold> foldInto(const KernelCode &Kernel, const Expr &Target);

/// The conditions that `&&` joins.
std::vector<const Expr *> conjunctsOf(const Expr &Condition);

} // namespace gpuopt::transform
