#include "clang_plugin/transforms/reductions/Folds.h"

namespace gpuopt::transform {
namespace {

/// Empty unless it is one of CUDA's or the standard library's functions.
std::string libraryNameOf(const KernelCode &Kernel, const CallExpr &Call) {
  const FunctionDecl *Callee = Call.getDirectCallee();
  return Callee && !llvm::is_contained(Kernel.functions(), Callee->getDefinition())
             ? calleeName(Call)
             : "";
}

/// The extreme that is kept if the left side of Test is chosen whenever it holds.
FoldKind extremeOf(BinaryOperatorKind Test) {
  return Test == BO_GT || Test == BO_GE ? FoldKind::Max : FoldKind::Min;
}

const BinaryOperator *comparisonOf(const Expr &Value) {
  const auto *Test = dyn_cast<BinaryOperator>(&bare(Value));
  return Test && Test->isRelationalOp() ? Test : nullptr;
}

/// An integer that takes real operands is rounded at each step, so their order matters.
bool canRegroup(FoldKind Kind, QualType Accumulator, QualType Computed) {
  if (Accumulator->isBooleanType())
    return Kind == FoldKind::Or || Kind == FoldKind::And;
  return Accumulator->isRealFloatingType() || Computed->isIntegerType();
}

/// Finds Target as one operand of a tree of operations of one kind.
std::optional<FoldKind> carried(const KernelCode &Kernel, const Expr &Value, const Expr &Target,
                                std::vector<const Expr *> &Own) {
  std::optional<Combination> Step = combinationOf(Kernel, Value);
  const auto *Call = dyn_cast<CallExpr>(&bare(Value));
  const auto *Both = dyn_cast<BinaryOperator>(&bare(Value));
  if (Both && Both->getOpcode() == BO_Sub)
    Step = {FoldKind::Sum, Both->getLHS()};
  else if (Call && llvm::is_contained({"fma", "fmaf", "__fmaf_rn"}, libraryNameOf(Kernel, *Call)))
    Step = {FoldKind::Sum, Call->getArg(2)};
  else if (Both && Both->isLogicalOp() && Target.getType()->isBooleanType() &&
           !Both->getRHS()->HasSideEffects(Kernel.context()))
    Step = {Both->getOpcode() == BO_LOr ? FoldKind::Or : FoldKind::And, Both->getLHS()};
  if (!Step || !canRegroup(Step->Kind, Target.getType(), bare(Value).getType()))
    return std::nullopt;
  for (const Expr *Side : {Step->Left, Step->Right}) {
    if (Side && isSameValue(Kernel, *Side, Target)) {
      Own.push_back(&bare(*Side));
      if (Step->Test)
        Own.push_back(&bare(isSameValue(Kernel, *Step->Test->getLHS(), Target)
                                ? *Step->Test->getLHS()
                                : *Step->Test->getRHS()));
      return Step->Kind;
    }
    if (std::vector<const Expr *> Inner;
        Side && !Step->Test && carried(Kernel, *Side, Target, Inner) == Step->Kind) {
      llvm::append_range(Own, Inner);
      return Step->Kind;
    }
  }
  return std::nullopt;
}

std::optional<Fold> assignedFold(const KernelCode &Kernel, const BinaryOperator &Setting) {
  const Expr &Target = bare(*Setting.getLHS());
  std::vector<const Expr *> Own{&Target};
  if (const std::optional<FoldKind> Kind = carried(Kernel, *Setting.getRHS(), Target, Own))
    return Fold{*Kind, Own};
  if (const std::optional<int64_t> Flag = constantOf(*Setting.getRHS(), Kernel.context());
      Flag && Target.getType()->isBooleanType())
    return Fold{*Flag != 0 ? FoldKind::Or : FoldKind::And, Own};
  const Stmt *Above = Kernel.parentOf(Setting);
  if (isa<CompoundStmt>(Above))
    Above = Kernel.parentOf(*Above);
  const auto *Branch = dyn_cast_or_null<IfStmt>(Above);
  const std::optional<Selection> Choice = Branch ? selectionOf(Kernel, *Branch) : std::nullopt;
  if (!Choice || Choice->Setting != &Setting)
    return std::nullopt;
  return Fold{Choice->Kind, {&Target, Choice->Compared}, Choice};
}

} // namespace

bool isSameValue(const KernelCode &Kernel, const Expr &First, const Expr &Second) {
  llvm::FoldingSetNodeID One, Other;
  bare(First).Profile(One, Kernel.context(), /*Canonical=*/false);
  bare(Second).Profile(Other, Kernel.context(), /*Canonical=*/false);
  return One == Other;
}

bool isWholeStatement(const KernelCode &Kernel, const Expr &Value) {
  const auto *Whole = dyn_cast<Expr>(&Kernel.statementOf(Value));
  // A constructor's initialiser has no parent, and its value goes to a member.
  const Stmt *Outer = Whole && &bare(*Whole) == &Value ? Kernel.parentOf(*Whole) : nullptr;
  const auto *Block = dyn_cast_or_null<CompoundStmt>(Outer);
  // The last statement of `({ ... })` gives that expression its value.
  return Outer && !(Block && Block->body_back() == Whole &&
                    isa_and_nonnull<StmtExpr>(Kernel.parentOf(*Block)));
}

std::optional<FoldKind> foldKindOf(BinaryOperatorKind Operator) {
  switch (BinaryOperator::isCompoundAssignmentOp(Operator)
              ? BinaryOperator::getOpForCompoundAssignment(Operator)
              : Operator) {
  case BO_Add:
    return FoldKind::Sum;
  case BO_Mul:
    return FoldKind::Product;
  case BO_Or:
    return FoldKind::Or;
  case BO_And:
    return FoldKind::And;
  case BO_Xor:
    return FoldKind::Xor;
  default:
    return std::nullopt;
  }
}

std::optional<Combination> combinationOf(const KernelCode &Kernel, const Expr &Value) {
  const Expr &Node = bare(Value);
  if (const auto *Both = dyn_cast<BinaryOperator>(&Node);
      Both && !Both->isAssignmentOp() && foldKindOf(Both->getOpcode()))
    return Combination{*foldKindOf(Both->getOpcode()), Both->getLHS(), Both->getRHS()};
  if (const auto *Call = dyn_cast<CallExpr>(&Node); Call && Call->getNumArgs() == 2) {
    const std::string Name = libraryNameOf(Kernel, *Call);
    if (llvm::is_contained({"max", "fmax", "fmaxf", "umax", "llmax", "ullmax"}, Name))
      return Combination{FoldKind::Max, Call->getArg(0), Call->getArg(1)};
    if (llvm::is_contained({"min", "fmin", "fminf", "umin", "llmin", "ullmin"}, Name))
      return Combination{FoldKind::Min, Call->getArg(0), Call->getArg(1)};
  }
  const auto *Choice = dyn_cast<ConditionalOperator>(&Node);
  const BinaryOperator *Test = Choice ? comparisonOf(*Choice->getCond()) : nullptr;
  if (!Test)
    return std::nullopt;
  const auto Picks = [&](const Expr *IfTrue, const Expr *IfFalse) {
    return isSameValue(Kernel, *Choice->getTrueExpr(), *IfTrue) &&
           isSameValue(Kernel, *Choice->getFalseExpr(), *IfFalse);
  };
  const bool PicksLeft = Picks(Test->getLHS(), Test->getRHS());
  if (!PicksLeft && !Picks(Test->getRHS(), Test->getLHS()))
    return std::nullopt;
  return Combination{extremeOf(PicksLeft ? Test->getOpcode()
                                         : BinaryOperator::reverseComparisonOp(Test->getOpcode())),
                     Choice->getTrueExpr(), Choice->getFalseExpr(), Test};
}

std::optional<Selection> selectionOf(const KernelCode &Kernel, const IfStmt &Branch) {
  std::vector<const BinaryOperator *> Settings;
  for (const Stmt *Each : statementsOf(*Branch.getThen())) {
    const auto *Setting = dyn_cast<BinaryOperator>(Each);
    if (!Setting || Setting->getOpcode() != BO_Assign ||
        Setting->getRHS()->HasSideEffects(Kernel.context(), /*IncludePossibleEffects=*/false))
      return std::nullopt;
    Settings.push_back(Setting);
  }
  if (Branch.getElse() || Branch.getInit() || Branch.getConditionVariable() ||
      Branch.getCond()->HasSideEffects(Kernel.context(), /*IncludePossibleEffects=*/false))
    return std::nullopt;
  std::vector<const Expr *> Conditions = conjunctsOf(*Branch.getCond());
  for (const Expr *Condition : Conditions)
    for (const BinaryOperator *Setting : Settings) {
      const BinaryOperator *Test = comparisonOf(*Condition);
      const auto Compares = [&](const Expr *Value, const Expr *Target) {
        return isSameValue(Kernel, *Value, *Setting->getRHS()) &&
               isSameValue(Kernel, *Target, *Setting->getLHS());
      };
      const bool ValueOnLeft = Test && Compares(Test->getLHS(), Test->getRHS());
      if (!Test || (!ValueOnLeft && !Compares(Test->getRHS(), Test->getLHS())))
        continue;
      // If a value is narrowed when it is kept, an equal one later wins again, so order matters.
      const QualType Kept = Setting->getLHS()->getType();
      if (!Kernel.context().hasSameUnqualifiedType(Test->getLHS()->getType(), Kept) &&
          !(Kept->isRealFloatingType() && Settings.size() == 1))
        continue;
      const BinaryOperatorKind Beats =
          ValueOnLeft ? Test->getOpcode() : BinaryOperator::reverseComparisonOp(Test->getOpcode());
      Selection Found{extremeOf(Beats), Beats == BO_GT || Beats == BO_LT,
                      Setting,          &bare(ValueOnLeft ? *Test->getRHS() : *Test->getLHS()),
                      Conditions,       Settings};
      std::erase(Found.Guards, Condition);
      std::erase(Found.Companions, Setting);
      return Found;
    }
  return std::nullopt;
}

std::optional<Fold> foldInto(const KernelCode &Kernel, const Expr &Target) {
  const Stmt *Above = Kernel.parentOf(Target);
  while (isa_and_nonnull<ParenExpr>(Above))
    Above = Kernel.parentOf(*Above);
  const auto *Change = dyn_cast_or_null<Expr>(Above);
  if (!Change || !isWholeStatement(Kernel, *Change) || !Target.getType()->isRealType() ||
      Target.getType()->isEnumeralType())
    return std::nullopt;
  if (const auto *One = dyn_cast<UnaryOperator>(Change); One && One->isIncrementDecrementOp())
    return Fold{FoldKind::Sum, {&bare(Target)}};
  const auto *Setting = dyn_cast<BinaryOperator>(Change);
  if (!Setting || !Setting->isAssignmentOp() || &bare(*Setting->getLHS()) != &bare(Target))
    return std::nullopt;
  const auto *Update = dyn_cast<CompoundAssignOperator>(Setting);
  if (!Update)
    return assignedFold(Kernel, *Setting);
  const std::optional<FoldKind> Kind =
      Update->getOpcode() == BO_SubAssign ? FoldKind::Sum : foldKindOf(Update->getOpcode());
  if (!Kind || !canRegroup(*Kind, Target.getType(), Update->getComputationResultType()))
    return std::nullopt;
  return Fold{*Kind, {&bare(Target)}};
}

std::vector<const Expr *> conjunctsOf(const Expr &Condition) {
  const auto *Both = dyn_cast<BinaryOperator>(&bare(Condition));
  if (!Both || Both->getOpcode() != BO_LAnd)
    return {&Condition};
  std::vector<const Expr *> All = conjunctsOf(*Both->getLHS());
  llvm::append_range(All, conjunctsOf(*Both->getRHS()));
  return All;
}

} // namespace gpuopt::transform
