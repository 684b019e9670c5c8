#include "clang_plugin/transforms/kit/Aliases.h"

#include <clang/AST/DynamicRecursiveASTVisitor.h>
#include <clang/Basic/SourceManager.h>

namespace gpuopt::transform {
namespace {

/// How many host functions round a launch are followed back to their callers.
constexpr unsigned MostWrappers = 3;

/// The host's expression that Value points into, without casts, offsets and copies.
const Expr &originOf(const Expr &Value) {
  const Expr &Node = *bare(Value).IgnoreParenCasts();
  if (const auto *Both = dyn_cast<BinaryOperator>(&Node); Both && Both->isAdditiveOp())
    return originOf(Both->getLHS()->getType()->isPointerType() ? *Both->getLHS() : *Both->getRHS());
  if (const auto *One = dyn_cast<UnaryOperator>(&Node); One && One->getOpcode() == UO_AddrOf)
    if (const auto *Element = dyn_cast<ArraySubscriptExpr>(&bare(*One->getSubExpr())))
      return originOf(*Element->getBase());
  if (const VarDecl *Copy = variableOf(Node);
      Copy && Copy->isLocalVarDecl() && Copy->hasInit() && !mentions(*Copy->getInit(), *Copy))
    if (const Expr &Earlier = originOf(*Copy->getInit()); isa<DeclRefExpr, MemberExpr>(Earlier))
      return Earlier;
  return Node;
}

class CallFinder : public ConstDynamicRecursiveASTVisitor {
public:
  CallFinder() { ShouldVisitTemplateInstantiations = true; }

  std::multimap<const Decl *, const CallExpr *> ByCallee;

  bool TraverseDecl(const Decl *Declared) override {
    return !Declared ||
           Declared->getASTContext().getSourceManager().isInSystemHeader(Declared->getLocation()) ||
           ConstDynamicRecursiveASTVisitor::TraverseDecl(Declared);
  }

  bool VisitCallExpr(const CallExpr *Call) override {
    if (Call->getDirectCallee() && !isa<CXXOperatorCallExpr>(Call))
      ByCallee.emplace(Call->getDirectCallee()->getCanonicalDecl(), Call);
    return true;
  }
};

auto callsOf(const FunctionDecl &Function) {
  // A syntax tree is never freed, so its address stays its own.
  static std::map<const ASTContext *, CallFinder> ByTree;
  const auto [Entry, IsNew] = ByTree.try_emplace(&Function.getASTContext());
  if (IsNew)
    Entry->second.TraverseDecl(Function.getASTContext().getTranslationUnitDecl());
  return llvm::make_second_range(
      llvm::make_range(Entry->second.ByCallee.equal_range(Function.getCanonicalDecl())));
}

/// Call itself, or a call of the function that holds it. Null if neither passes one buffer twice.
const CallExpr *aliasingCall(const KernelCode &Kernel, const CallExpr &Call,
                             const ParmVarDecl &First, const ParmVarDecl &Second, unsigned Depth) {
  if (std::max(First.getFunctionScopeIndex(), Second.getFunctionScopeIndex()) >= Call.getNumArgs())
    return nullptr;
  // Two parts of one allocation may be apart, which a run's check can tell.
  const auto Given = [&](const ParmVarDecl &Input) -> const Expr & {
    const Expr &Value = *Call.getArg(Input.getFunctionScopeIndex());
    return Kernel.seen() ? Value : originOf(Value);
  };
  const Expr &One = Given(First);
  const Expr &Two = Given(Second);
  if (Expr::isSameComparisonOperand(&One, &Two))
    return One.isNullPointerConstant(Kernel.context(), Expr::NPC_NeverValueDependent) ? nullptr
                                                                                      : &Call;
  const auto *Outer = dyn_cast_or_null<ParmVarDecl>(variableOf(One));
  const auto *Other = dyn_cast_or_null<ParmVarDecl>(variableOf(Two));
  if (!Outer || !Other || Outer->getDeclContext() != Other->getDeclContext() ||
      Depth == MostWrappers)
    return nullptr;
  if (const auto *Wrapper = dyn_cast<FunctionDecl>(Outer->getDeclContext()))
    for (const CallExpr *Each : callsOf(*Wrapper))
      if (const CallExpr *Found = aliasingCall(Kernel, *Each, *Outer, *Other, Depth + 1))
        return Found;
  return nullptr;
}

} // namespace

std::optional<unsigned> lineThatAliases(const KernelCode &Kernel, const VarDecl *First,
                                        const VarDecl *Second) {
  const FunctionDecl &Own = Kernel.function();
  if (First == Second || !llvm::is_contained(Own.parameters(), First) ||
      !llvm::is_contained(Own.parameters(), Second))
    return std::nullopt;
  for (const CUDAKernelCallExpr *Launch : Kernel.survey().Launches)
    if (const FunctionDecl *Callee = Launch->getDirectCallee();
        Callee && &patternOf(*Callee) == &patternOf(Own))
      if (const CallExpr *Found = aliasingCall(Kernel, *Launch, *cast<ParmVarDecl>(First),
                                               *cast<ParmVarDecl>(Second), 0))
        return Kernel.lineOf(*Found);
  return std::nullopt;
}

} // namespace gpuopt::transform
