/// One kernel as a transform sees it: its syntax tree, its launches, and what a run showed.
#pragma once

#include "clang_plugin/frontend/Survey.h"
#include "clang_plugin/transforms/kit/Syntax.h"
#include "model/Transform.h"

namespace gpuopt::transform {

/// What is the same for each instance of the kernel's template, in each file.
struct KernelContext {
  const TransformRequest *Request = nullptr;
  const Lead *Focus = nullptr; ///< Null if the whole kernel is to be looked at.
  /// Of the instance that ran. They give Request.Seen's packed arguments their names.
  std::vector<KernelArgument> Arguments;
  /// In all files, with the parts that the source fixes.
  std::vector<LaunchSite> Launches;
  /// Why there may be other launches. Empty if there can be none.
  std::string UnseenLaunch;
};

/// What is done with an lvalue.
enum class Use : uint8_t {
  Read,
  Write,
  Update, ///< As by += or ++.
  Escape, ///< Its address is taken, or a reference that may write is bound to it.
  None,
};

class KernelCode {
public:
  KernelCode(const Survey &Code, const FunctionDecl &Kernel, const KernelContext &Context);

  const Survey &survey() const { return Code; }
  ASTContext &context() const { return Code.Context; }
  /// For a template, one of its instances. Edits go to the text that they all share.
  const FunctionDecl &function() const { return *Functions.front(); }
  const CompoundStmt &body() const { return *cast<CompoundStmt>(function().getBody()); }
  /// The kernel, then each function in the project's own files that it reaches, lambdas too.
  const std::vector<const FunctionDecl *> &functions() const { return Functions; }
  /// In all those functions, each once.
  template <class T> std::vector<const T *> all() const {
    std::vector<const T *> Found;
    for (const Stmt *Node : Nodes)
      if (const auto *Match = dyn_cast<T>(Node))
        Found.push_back(Match);
    return Found;
  }
  /// True if another kernel than an instance of this one reaches Helper, or the host may call it.
  bool isShared(const FunctionDecl &Helper) const;

  /// These know the code of functions(). Null for a function's body.
  const Stmt *parentOf(const Stmt &Part) const { return Parents.lookup(&Part); }
  const FunctionDecl *functionOf(const Stmt &Part) const { return Owners.lookup(&Part); }
  /// The statement round Part that could stand alone in a block.
  const Stmt &statementOf(const Stmt &Part) const;
  /// Innermost first, within its function.
  std::vector<const Stmt *> loopsAround(const Stmt &Part) const;
  /// Looks through members and the subscripts of arrays, to what is done with the element.
  Use useOf(const Expr &Place) const;
  const std::vector<const DeclRefExpr *> &mentionsOf(const VarDecl &Variable) const;
  /// Null for a parameter, or a variable from outside.
  const DeclStmt *declarationOf(const VarDecl &Variable) const {
    return Declarations.lookup(&Variable);
  }
  /// True if it is assigned or its address escapes, after its declaration.
  bool isChanged(const VarDecl &Variable) const;
  /// Its initialiser if it never changes, or else the one assignment that comes before all uses.
  const Expr *soleValueOf(const VarDecl &Variable) const;
  unsigned lineOf(const Stmt &Part) const;

  /// Null without a run.
  const Observed *seen() const { return Shared.Request->Seen ? &*Shared.Request->Seen : nullptr; }
  const TransformRequest &request() const { return *Shared.Request; }
  const Lead *lead() const { return Shared.Focus; }
  /// True if a place of the lead lies on Part's lines, or if no place is singled out.
  bool concerns(const Stmt &Part) const;
  /// The parameter, or the member of one, that Value names. It may have been changed since.
  const KernelArgument *argumentOf(const Expr &Value) const;
  const std::vector<KernelArgument> &arguments() const { return Shared.Arguments; }
  /// An integer's value in the replayed launch, if constants, arguments and the shape decide it.
  std::optional<int64_t> observedValueOf(const Expr &Value) const;

  const std::vector<LaunchSite> &launches() const { return Shared.Launches; }
  const std::string &unseenLaunch() const { return Shared.UnseenLaunch; }
  /// Set if the source gives every launch this one block.
  std::optional<Dim3> fixedBlock() const;

private:
  void add(const FunctionDecl &Function);
  void add(const Stmt &Node, const Stmt *Parent, const FunctionDecl &Owner);
  const Expr *findSoleValueOf(const VarDecl &Variable) const;

  const Survey &Code;
  const KernelContext &Shared;
  std::vector<const FunctionDecl *> Functions;
  std::vector<const Stmt *> Nodes;
  llvm::DenseMap<const Stmt *, const Stmt *> Parents;
  llvm::DenseMap<const Stmt *, const FunctionDecl *> Owners;
  llvm::DenseMap<const VarDecl *, const DeclStmt *> Declarations;
  std::map<const VarDecl *, std::vector<const DeclRefExpr *>> Mentions;
  /// Both are asked at each mention of a variable, and look at all the others.
  mutable llvm::DenseMap<const VarDecl *, const Expr *> SoleValues;
  mutable llvm::DenseMap<const VarDecl *, bool> Changed;
};

} // namespace gpuopt::transform
