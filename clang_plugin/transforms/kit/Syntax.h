/// Small questions about Clang's syntax tree.
#pragma once

#include <clang/AST/ASTContext.h>
#include <clang/AST/Attr.h>
#include <clang/AST/ExprCXX.h>
#include <clang/AST/StmtCXX.h>

namespace gpuopt::transform {

using namespace clang;
using clang::Expr;

/// One of CUDA's built-in variables along one axis, as threadIdx.x.
struct Builtin {
  enum Form : uint8_t { ThreadIdx, BlockIdx, BlockDim, GridDim };
  Form Kind;
  unsigned Axis;

  auto operator<=>(const Builtin &) const = default;
  std::string spelling() const;
};

/// Without parentheses, implicit casts and temporaries.
const Expr &bare(const Expr &Value);

std::optional<Builtin> builtinOf(const Expr &Value);
/// Null unless Value just names a variable.
const VarDecl *variableOf(const Expr &Value);
std::optional<int64_t> constantOf(const Expr &Value, const ASTContext &Context);
/// Empty for an indirect call or an operator.
std::string calleeName(const CallExpr &Call);

/// Those that run when Code does, as written: a built-in variable has none, and a default argument
/// has its value.
std::vector<const Stmt *> partsOf(const Stmt &Code);
/// Visits Code and all that is written inside it, outer before inner.
void forEachIn(const Stmt &Code, llvm::function_ref<void(const Stmt &)> Visit);

template <class T> std::vector<const T *> allIn(const Stmt &Code) {
  std::vector<const T *> Found;
  forEachIn(Code, [&](const Stmt &Part) {
    if (const auto *Match = dyn_cast<T>(&Part))
      Found.push_back(Match);
  });
  return Found;
}

bool contains(const Stmt &Outer, const Stmt &Inner);
bool mentions(const Stmt &Code, const ValueDecl &Variable);
/// The statements of a block, or else Code alone.
std::vector<const Stmt *> statementsOf(const Stmt &Code);
/// The variables that Code declares, at any depth.
std::vector<const VarDecl *> declaredIn(const Stmt &Code);
bool isLoop(const Stmt &Code);
/// The functions that this one node calls: a callee, a constructor, or the destructors of what it
/// declares.
std::vector<const FunctionDecl *> calledBy(const Stmt &Code);
/// The body, and before it a constructor's initialisers. Empty if it has no definition.
std::vector<const Stmt *> codeOf(const FunctionDecl &Function);

} // namespace gpuopt::transform
