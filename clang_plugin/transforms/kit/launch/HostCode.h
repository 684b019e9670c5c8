/// The host function round a launch: where its variables change, and where they can be named.
#pragma once

#include "clang_plugin/transforms/kit/Spelling.h"

namespace gpuopt::transform {

/// True if evaluating Value once more, or not at all, changes nothing.
bool isPure(const Stmt &Value);
/// The expression of a function that only returns one. Null for any other.
const Expr *soleResultOf(const FunctionDecl *Function);

class HostCode {
public:
  HostCode(const Survey &Code, const FunctionDecl &Function);

  const Survey &survey() const { return Code; }
  /// The outermost, if the launch is in a lambda. For a template, one of its instances.
  const FunctionDecl &function() const { return Function; }
  const Stmt *parentOf(const Stmt &Part) const { return Parents.lookup(&Part); }
  /// Null for a parameter, or a variable from outside.
  const DeclStmt *declarationOf(const VarDecl &Variable) const {
    return Declarations.lookup(&Variable);
  }
  /// Without those that only capture it.
  std::vector<const DeclRefExpr *> mentionsOf(const VarDecl &Variable) const;
  /// True for a local variable that keeps the value that it is declared with.
  bool isFixed(const VarDecl &Variable) const;
  /// True if code that this build leaves out mentions it too.
  bool hasHiddenMentions(const VarDecl &Variable) const;

  /// Equal for two pure expressions only if they have the same value where each is written.
  std::string keyOf(const Expr &Value) const;
  /// True if Value's text could be written at Place, and would have the same value there.
  bool holdsAt(const Expr &Value, const Stmt &Place) const;
  /// True if a declaration can go right above Statement without new braces.
  bool admitsDeclarationAt(const Stmt &Statement) const;

private:
  void add(const Stmt &Node, const Stmt *Parent);
  void noteChanges(const Stmt &Node);
  bool isInside(const Stmt &Inner, const Stmt &Outer) const;
  const Stmt *lambdaAround(const Stmt &Part) const;
  bool isVisible(const VarDecl &Variable, const Stmt &Place) const;
  std::string stateAt(const Expr &Value, const Stmt &Place) const;
  std::string stateAt(const std::vector<const Stmt *> &Changes, const Stmt &Place) const;

  const Survey &Code;
  const FunctionDecl &Function;
  std::vector<const Stmt *> Nodes;
  llvm::DenseMap<const Stmt *, const Stmt *> Parents;
  llvm::DenseMap<const Stmt *, unsigned> Order;
  llvm::DenseMap<const VarDecl *, const DeclStmt *> Declarations;
  /// What may change each variable. Null stands for all memory but the function's own variables.
  std::map<const VarDecl *, std::vector<const Stmt *>> Changes;
  std::set<const VarDecl *> Aliased; ///< A pointer or reference to each of these is kept.
  bool HasLabels = false;
};

/// The launches of one kernel in one function.
struct LaunchingFunction {
  HostCode Host;
  std::vector<const CUDAKernelCallExpr *> Launches;
};

/// Instances are this file's declarations of the kernel. Throws Refusal if a launch lies in no
/// function's body.
std::vector<LaunchingFunction> launchersOf(const Survey &Code,
                                           const std::vector<const FunctionDecl *> &Instances);

} // namespace gpuopt::transform
