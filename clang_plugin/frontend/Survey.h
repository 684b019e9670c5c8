/// The user's device code and launches, listed once for all transforms.
#pragma once

#include <clang/AST/ASTContext.h>
#include <clang/AST/ExprCXX.h>
#include <clang/Lex/Token.h>

#include <map>

namespace gpuopt {

struct Survey {
  explicit Survey(clang::ASTContext &Context);

  /// A statement or expression, in the function or the instance of a template that holds it. The
  /// instances share those that do not depend on their arguments.
  struct Node {
    const clang::Stmt *Code;
    const clang::FunctionDecl *In;

    auto operator<=>(const Node &) const = default;
  };

  /// What takes Part's value, above any parentheses and implicit casts. May be null.
  const clang::Stmt *userOf(const clang::Stmt &Part) const;
  /// The line of a mention of one of Names that lies within Tokens, under an #if, and that the
  /// syntax tree lacks. An edit cannot follow it, though another build may compile it.
  std::optional<unsigned> skippedMention(clang::SourceRange Tokens,
                                         llvm::ArrayRef<llvm::StringRef> Names) const;
  /// The same, anywhere in the file that holds Place.
  std::optional<unsigned> skippedMentionInFile(clang::SourceLocation Place,
                                               llvm::StringRef Name) const;
  const clang::SourceManager &sources() const { return Context.getSourceManager(); }

  clang::ASTContext &Context;
  std::vector<Node> DeviceCode;
  /// Those in DeviceCode, by where the name is declared, which a template's instances share.
  llvm::DenseMap<clang::SourceLocation, std::vector<const clang::DeclRefExpr *>> DeviceMentions;
  llvm::DenseMap<const clang::Stmt *, const clang::Stmt *> Parents;
  std::vector<const clang::FunctionDecl *> Kernels;
  std::vector<const clang::CUDAKernelCallExpr *> Launches;
  /// Every mention of a kernel, in a launch or not.
  std::vector<const clang::DeclRefExpr *> KernelUses;
  /// Where each name that the syntax tree declares or uses is spelled.
  llvm::DenseSet<clang::SourceLocation> Spellings;

private:
  const std::vector<clang::Token> &skippedNamesIn(clang::FileID File) const;

  mutable std::map<clang::FileID, std::vector<clang::Token>> SkippedNames;
};

/// The function as it was written: for an instance of a template, the template's own.
const clang::FunctionDecl &patternOf(const clang::FunctionDecl &Function);

} // namespace gpuopt
