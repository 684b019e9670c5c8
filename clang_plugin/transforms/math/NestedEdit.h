/// Rewrites expressions that may lie inside one another, as the two divisions of `a / b / c`.
#pragma once

#include "clang_plugin/transforms/kit/Draft.h"

namespace gpuopt::transform {

/// Inner expressions must be rewritten first: the text of an outer one then holds their changes.
class NestedEdit {
public:
  NestedEdit(const KernelCode &Kernel, Draft &Edit) : Kernel(Kernel), Edit(Edit), Text(Kernel) {}

  const KernelCode &kernel() const { return Kernel; }
  Draft &draft() const { return Edit; }

  std::string text(const Expr &Value) const { return Text.text(Value); }
  /// Without the parentheses that an argument does not need.
  std::string argument(const Expr &Value) const;
  /// Fit to be an operand of `*`.
  std::string operand(const Expr &Value) const;

  void replace(const Stmt &Part, std::string New);
  /// New is a product or a quotient, and gets parentheses where its place needs them.
  void replaceByProduct(const Expr &Part, const std::string &New);
  /// As Draft's, but ahead of User, which may lie in a header. In Definition, `$` stands for the
  /// helper's execution spaces.
  std::string needHelper(const FunctionDecl &User, bool OnHostToo, const std::string &Name,
                         const std::string &Definition);

  /// Has Write rewrite one place. A refusal costs only that place. Returns whether it did.
  bool attempt(llvm::function_ref<bool()> Write);
  /// Hands the changes to the draft. If there are none, throws the first refusal, if any.
  void finish();

private:
  const KernelCode &Kernel;
  Draft &Edit;
  Copy Text;
  std::map<Span, std::string> Changes;
  std::string FirstRefusal;
};

/// Throws Refusal if Tokens lie in a macro's definition.
inline void requireSpelled(const Survey &Code, SourceRange Tokens) { spanOf(Code, Tokens); }

/// As "a, b and c", each once.
std::string listedOnce(const std::vector<std::string> &Items);

} // namespace gpuopt::transform
