#include "clang_plugin/transforms/kit/Loops.h"

namespace gpuopt::transform {
namespace {

bool readStart(const Stmt *Init, CountedLoop &Into) {
  if (const auto *Group = dyn_cast_or_null<DeclStmt>(Init); Group && Group->isSingleDecl()) {
    Into.Counter = dyn_cast<VarDecl>(Group->getSingleDecl());
    Into.Start = Into.Counter ? Into.Counter->getInit() : nullptr;
    Into.DeclaresCounter = true;
  } else if (const auto *Setting = dyn_cast_or_null<BinaryOperator>(Init);
             Setting && Setting->getOpcode() == BO_Assign) {
    Into.Counter = variableOf(*Setting->getLHS());
    Into.Start = Setting->getRHS();
  }
  // A start in braces is no expression that an edit could repeat elsewhere.
  return Into.Counter && Into.Start && !isa<InitListExpr>(Into.Start) &&
         Into.Counter->getType()->isIntegerType();
}

bool readTest(const Expr *Condition, CountedLoop &Into) {
  const auto *Test = Condition ? dyn_cast<BinaryOperator>(&bare(*Condition)) : nullptr;
  if (!Test || !(Test->isRelationalOp() || Test->getOpcode() == BO_NE))
    return false;
  const bool OnLeft = variableOf(*Test->getLHS()) == Into.Counter;
  Into.Test = OnLeft ? Test->getOpcode() : BinaryOperator::reverseComparisonOp(Test->getOpcode());
  Into.Bound = OnLeft ? Test->getRHS() : Test->getLHS();
  return OnLeft || variableOf(*Test->getRHS()) == Into.Counter;
}

bool readStep(const Expr *Change, CountedLoop &Into) {
  if (const auto *One = dyn_cast_or_null<UnaryOperator>(Change)) {
    Into.CountsDown = One->isDecrementOp();
    return One->isIncrementDecrementOp() && variableOf(*One->getSubExpr()) == Into.Counter;
  }
  const auto *Both = dyn_cast_or_null<BinaryOperator>(Change);
  if (Both && Both->getOpcode() == BO_Assign && variableOf(*Both->getLHS()) == Into.Counter)
    Both = dyn_cast<BinaryOperator>(&bare(*Both->getRHS()));
  else if (Both && !Both->isCompoundAssignmentOp())
    return false;
  if (!Both || variableOf(*Both->getLHS()) != Into.Counter)
    return false;
  Into.Step = Both->getRHS();
  Into.CountsDown = Both->getOpcode() == BO_Sub || Both->getOpcode() == BO_SubAssign;
  return Both->isAdditiveOp() || Into.CountsDown || Both->getOpcode() == BO_AddAssign;
}

std::optional<int64_t> turnsOf(std::optional<int64_t> Distance, std::optional<int64_t> Stride,
                               BinaryOperatorKind Test) {
  if (!Distance || Stride.value_or(0) == 0)
    return std::nullopt;
  const int64_t Ahead = (*Stride > 0 ? *Distance : -*Distance) + (Test == BO_LE || Test == BO_GE);
  return std::max<int64_t>(Ahead + std::abs(*Stride) - 1, 0) / std::abs(*Stride);
}

} // namespace

Polynomial CountedLoop::stride(const KernelCode &Kernel) const {
  return (Step ? polynomialOf(Kernel, *Step) : Polynomial(1)) * (CountsDown ? -1 : 1);
}

std::optional<int64_t> CountedLoop::constantTurns(const KernelCode &Kernel) const {
  return turnsOf((polynomialOf(Kernel, *Bound) - polynomialOf(Kernel, *Start)).constant(),
                 stride(Kernel).constant(), Test);
}

std::optional<int64_t> CountedLoop::observedTurns(const KernelCode &Kernel) const {
  Polynomial Distance = polynomialOf(Kernel, *Bound) - polynomialOf(Kernel, *Start);
  for (unsigned Axis = 0; Axis < 3; ++Axis)
    for (const Builtin::Form Kind : {Builtin::ThreadIdx, Builtin::BlockIdx})
      Distance = Distance.with(Symbol::of({Kind, Axis}), 0);
  return turnsOf(Distance.observedValue(Kernel), stride(Kernel).observedValue(Kernel), Test);
}

std::optional<CountedLoop> countedLoopOf(const KernelCode &Kernel, const Stmt &Code) {
  CountedLoop Read{dyn_cast<ForStmt>(&withoutPragma(Code))};
  if (!Read.Loop || !readStart(Read.Loop->getInit(), Read) ||
      !readTest(Read.Loop->getCond(), Read) || !readStep(Read.Loop->getInc(), Read))
    return std::nullopt;
  const auto Steers = [&](const ValueDecl &Variable) {
    return mentions(*Read.Bound, Variable) || (Read.Step && mentions(*Read.Step, Variable));
  };
  const bool Disturbed =
      llvm::any_of(allIn<DeclRefExpr>(*Read.Loop->getBody()), [&](const DeclRefExpr *Mention) {
        const Use How = Kernel.useOf(*Mention);
        return How != Use::Read && How != Use::None && isa<VarDecl>(Mention->getDecl()) &&
               (Mention->getDecl() == Read.Counter || Steers(*Mention->getDecl()));
      });
  return Disturbed || Steers(*Read.Counter) ? std::nullopt : std::optional(Read);
}

const Stmt &withoutPragma(const Stmt &Code LLVM_LIFETIME_BOUND) {
  const auto *Marked = dyn_cast<AttributedStmt>(&Code);
  return Marked ? *Marked->getSubStmt() : Code;
}

} // namespace gpuopt::transform
