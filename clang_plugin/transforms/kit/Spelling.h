/// Finds the bytes that spell a piece of the syntax tree, and copies them with changes.
#pragma once

#include "clang_plugin/transforms/kit/KernelCode.h"

namespace gpuopt::transform {

/// Why an edit cannot be made, in words for the user that follow "no edit, because".
struct Refusal : Error {
  using Error::Error;
};

/// Bytes of one of the project's own files.
struct Span {
  FileID File;
  unsigned Begin = 0;
  unsigned End = 0;

  bool operator==(const Span &) const = default;
  auto operator<=>(const Span &Other) const {
    return std::tuple(File.getHashValue(), Begin, End) <=>
           std::tuple(Other.File.getHashValue(), Other.Begin, Other.End);
  }
  Span start() const { return {File, Begin, Begin}; }
  Span end() const { return {File, End, End}; }
  Span through(const Span &Last) const { return {File, Begin, Last.End}; }
  bool holds(const Span &Inner) const {
    return File == Inner.File && Begin <= Inner.Begin && Inner.End <= End;
  }
};

/// Absent if Tokens are only a part of a macro's definition, or lie in a library's header.
std::optional<Span> findSpan(const Survey &Code, SourceRange Tokens);
/// These throw Refusal in that case.
Span spanOf(const Survey &Code, SourceRange Tokens);
/// With its semicolon, and a loop with its pragma if Statement is the attributed one.
Span statementSpanOf(const Survey &Code, const Stmt &Statement);
/// Starts at the comments that stand on their own lines right above it, and ends after one that
/// follows on its last line.
Span withComments(const Survey &Code, Span Bytes);
/// Between the braces.
Span insideOf(const Survey &Code, const CompoundStmt &Block);

std::string textOf(const Survey &Code, const Span &Bytes);
inline std::string textOf(const Survey &Code, const Stmt &Part) {
  return textOf(Code, spanOf(Code, Part.getSourceRange()));
}
/// In parentheses, unless it is fit to be an operand of `*` as it stands. A macro that is not gets
/// them too.
std::string operandTextOf(const Survey &Code, const Expr &Value);
/// As the code spells it, so `T` in a template, without const. Throws Refusal if it has no name.
std::string typeTextOf(const Survey &Code, const VarDecl &Variable);

/// Text taken from the source with some parts changed. It edits nothing.
class Copy {
public:
  explicit Copy(const KernelCode &Kernel) : Kernel(Kernel) {}

  /// Where one change lies inside another, the outer one wins.
  Copy &replace(const Span &Bytes, std::string Text);
  Copy &replace(const Stmt &Part, std::string Text);
  /// At each use, and with AtDeclaration where it is declared too.
  Copy &rename(const VarDecl &Variable, const std::string &Text, bool AtDeclaration = false);
  /// At each use in the kernel's own functions.
  Copy &replace(Builtin Register, const std::string &Text);

  /// These throw Refusal if a change within lies in a macro's definition.
  std::string text(const Span &Bytes) const;
  std::string text(const Expr &Value) const;
  std::string statement(const Stmt &Statement) const;

private:
  void change(SourceRange Tokens, std::string Text);

  const KernelCode &Kernel;
  std::map<Span, std::string> Changes;
  std::vector<SourceRange> Unspelled;
};

} // namespace gpuopt::transform
