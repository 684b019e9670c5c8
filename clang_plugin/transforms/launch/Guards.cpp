#include "clang_plugin/transforms/launch/Guards.h"

#include "clang_plugin/transforms/kit/launch/HostCode.h"

namespace gpuopt::transform {
namespace {

bool alwaysLeaves(const Stmt &Code) {
  const std::vector<const Stmt *> Parts = statementsOf(Code);
  return !Parts.empty() && isa<ReturnStmt, BreakStmt, ContinueStmt>(Parts.back());
}

/// The condition that must have a certain value for Outer to run its part Inner, with that value.
std::pair<const Expr *, bool> conditionFor(const Stmt &Outer, const Stmt &Inner) {
  if (const auto *If = dyn_cast<IfStmt>(&Outer);
      If && (&Inner == If->getThen() || &Inner == If->getElse()))
    return {If->getCond(), &Inner == If->getThen()};
  if (const auto *Choice = dyn_cast<ConditionalOperator>(&Outer);
      Choice && &Inner != Choice->getCond())
    return {Choice->getCond(), &Inner == Choice->getTrueExpr()};
  if (const auto *Both = dyn_cast<BinaryOperator>(&Outer);
      Both && Both->isLogicalOp() && &Inner == Both->getRHS())
    return {Both->getLHS(), Both->getOpcode() == BO_LAnd};
  if (const auto *For = dyn_cast<ForStmt>(&Outer); For && &Inner == For->getBody())
    return {For->getCond(), true};
  if (const auto *While = dyn_cast<WhileStmt>(&Outer); While && &Inner == While->getBody())
    return {While->getCond(), true};
  return {};
}

} // namespace

std::vector<Polynomial> negativesIf(const KernelCode &Kernel, const Expr &Condition, bool Holds,
                                    const CallFrame *Frame) {
  const Expr &Test = bare(Condition);
  if (const auto *Not = dyn_cast<UnaryOperator>(&Test); Not && Not->getOpcode() == UO_LNot)
    return negativesIf(Kernel, *Not->getSubExpr(), !Holds, Frame);
  if (const VarDecl *Flag = variableOf(Test); Flag && Flag->getType()->isBooleanType())
    if (const Expr *Sole = Kernel.soleValueOf(*Flag); Sole && !mentions(*Sole, *Flag))
      return negativesIf(Kernel, *Sole, Holds, Frame);
  if (const auto *Call = dyn_cast<CallExpr>(&Test)) {
    const CallFrame Inner = frameOf(*Call, Frame);
    const Expr *Result = soleResultOf(Inner.Callee);
    for (const CallFrame *Outer = Frame; Outer; Outer = Outer->Caller)
      Result = Outer->Callee == Inner.Callee ? nullptr : Result;
    return Result ? negativesIf(Kernel, *Result, Holds, &Inner) : std::vector<Polynomial>{};
  }
  const auto *Both = dyn_cast<BinaryOperator>(&Test);
  if (Both && Both->getOpcode() == (Holds ? BO_LAnd : BO_LOr)) {
    std::vector<Polynomial> All = negativesIf(Kernel, *Both->getLHS(), Holds, Frame);
    llvm::append_range(All, negativesIf(Kernel, *Both->getRHS(), Holds, Frame));
    return All;
  }
  if (!Both || !Both->isComparisonOp() || !Both->getLHS()->getType()->isIntegerType())
    return {};
  const Polynomial Excess =
      polynomialOf(Kernel, *Both->getLHS(), Frame) - polynomialOf(Kernel, *Both->getRHS(), Frame);
  switch (Holds ? Both->getOpcode() : BinaryOperator::negateComparisonOp(Both->getOpcode())) {
  case BO_LT:
    return {Excess};
  case BO_LE:
    return {Excess - 1};
  case BO_GT:
    return {Excess * -1};
  case BO_GE:
    return {Excess * -1 - 1};
  case BO_EQ:
    return {Excess - 1, Excess * -1 - 1};
  default:
    return {};
  }
}

std::vector<Polynomial> negativesAt(const KernelCode &Kernel, const Stmt &Code) {
  std::vector<Polynomial> All;
  const Stmt *Inner = &Code;
  for (const Stmt *Outer = nullptr; (Outer = Kernel.parentOf(*Inner)); Inner = Outer) {
    if (const auto [Condition, Holds] = conditionFor(*Outer, *Inner); Condition)
      llvm::append_range(All, negativesIf(Kernel, *Condition, Holds));
    if (!isa<CompoundStmt>(Outer) || isa_and_nonnull<SwitchStmt>(Kernel.parentOf(*Outer)))
      continue;
    for (const Stmt *Earlier : statementsOf(*Outer)) {
      if (Earlier == Inner)
        break;
      if (const auto *If = dyn_cast<IfStmt>(Earlier); If && alwaysLeaves(*If->getThen()))
        llvm::append_range(All, negativesIf(Kernel, *If->getCond(), false));
    }
  }
  return All;
}

bool hasFactor(const Polynomial &Value, const Symbol &Factor) {
  return llvm::any_of(Value.terms(),
                      [&](const auto &Term) { return llvm::is_contained(Term.first, Factor); });
}

} // namespace gpuopt::transform
