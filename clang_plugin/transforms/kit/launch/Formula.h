/// The host's arithmetic for a launch, in a form that can be simplified and written back.
#pragma once

#include "clang_plugin/transforms/kit/Polynomial.h"
#include "model/LaunchChange.h"

namespace gpuopt::transform {

/// Where a number is written: a variable's initialiser or an argument of a launch, and which of the
/// three it is if that is a dim3.
struct Home {
  const Expr *Whole = nullptr;
  unsigned Axis = 0;

  auto operator<=>(const Home &) const = default;
};

struct Formula {
  enum Form : uint8_t { Number, Leaf, Add, Subtract, Multiply, Divide, DivideUp, Min, Max };
  /// How tightly text holds together.
  enum Binding : uint8_t { Loose, Sum, Product, Operand };

  Form Kind = Number;
  int64_t Value = 0;
  std::vector<Formula> Operands;
  /// As the source has it. Empty if it was computed, or is only a part of a macro's definition.
  std::string Text;
  Binding Binds = Operand;
  const Expr *Node = nullptr; ///< Null if it was computed, or the edit declares it at the launch.

  // A leaf is a name, a macro, or an expression that is not taken apart.
  std::string Key; ///< Leaves with the same one have the same value.

  bool IsInMacro = false; ///< Text is from the definition of the macro that holds the launch.
  const VarDecl *Variable = nullptr; ///< Set if it names a local variable that never changes.
  Home Defined;                      ///< That variable's.
  std::shared_ptr<const Formula> Definition; ///< Of the variable or the macro.
  std::optional<int64_t> Constant;

  // A quotient that is rounded up keeps its author's idiom.
  bool IsNeverZero = false;     ///< As (n - 1) / d + 1.
  std::string Before, After;    ///< The text round the divisor, as in CEIL_DIV(n, d).
  std::vector<Formula> Padding; ///< The terms that repeat the divisor, as in (n + d - 1) / d.

  static Formula number(int64_t Value) { return {.Value = Value}; }
  /// Simplifies. Quotients are of numbers that are not negative.
  static Formula of(Form Kind, const Formula &Left, const Formula &Right);
  bool is(int64_t Wanted) const { return Kind == Number && Value == Wanted; }

  /// This quotient with another divisor.
  Formula over(const Formula &Divisor) const;
  /// Puts in what Replace gives for each leaf, and simplifies where that changes something.
  Formula with(llvm::function_ref<std::optional<Formula>(const Formula &)> Replace) const;
  /// With every definition and constant put in. For comparing, not for writing.
  Formula expanded() const;
  /// Does not look into definitions.
  bool hasLeaf(llvm::function_ref<bool(const Formula &)> Matches) const;
  /// Takes leaves as they are.
  Polynomial polynomial() const;
  bool isSameAs(const Formula &Other) const { return polynomial() == Other.polynomial(); }
  /// In parentheses if it binds less than Needed. Throws Refusal if a leaf has no text.
  std::string source(Binding Needed = Loose) const;
};

LaunchTerm::Form operationOf(Formula::Form Kind);

/// Old gives the formula for each part of the old launch that Term reads.
Formula formulaOf(const LaunchTerm &Term, llvm::function_ref<Formula(const LaunchTerm &)> Old);

} // namespace gpuopt::transform
