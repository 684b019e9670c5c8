#include "clang_plugin/transforms/merging/Guards.h"

namespace gpuopt::transform::merging {

std::vector<Clause> clausesOf(const Expr &Condition, bool Wanted) {
  const Expr &Plain = bare(Condition);
  if (const auto *Not = dyn_cast<UnaryOperator>(&Plain); Not && Not->getOpcode() == UO_LNot)
    return clausesOf(*Not->getSubExpr(), !Wanted);
  const auto *Both = dyn_cast<BinaryOperator>(&Plain);
  if (!Both || Both->getOpcode() != (Wanted ? BO_LAnd : BO_LOr))
    return {{&Plain, Wanted}};
  std::vector<Clause> All = clausesOf(*Both->getLHS(), Wanted);
  llvm::append_range(All, clausesOf(*Both->getRHS(), Wanted));
  return All;
}

std::optional<std::vector<Clause>> conditionsWithin(const KernelCode &Kernel, const Expr &Part,
                                                    const Expr &Whole) {
  std::vector<Clause> All;
  for (const Stmt *Inner = &Part; Inner != &Whole; Inner = Kernel.parentOf(*Inner)) {
    const Stmt *Outer = Kernel.parentOf(*Inner);
    if (!isa_and_nonnull<Expr>(Outer) || isa<BinaryConditionalOperator>(Outer))
      return std::nullopt;
    std::vector<Clause> Own;
    if (const auto *Choice = dyn_cast<ConditionalOperator>(Outer);
        Choice && Choice->getCond() != Inner)
      Own = clausesOf(*Choice->getCond(), Choice->getTrueExpr() == Inner);
    if (const auto *Both = dyn_cast<BinaryOperator>(Outer);
        Both && Both->isLogicalOp() && Both->getRHS() == Inner)
      Own = clausesOf(*Both->getLHS(), Both->getOpcode() == BO_LAnd);
    All.insert(All.begin(), Own.begin(), Own.end());
  }
  return All;
}

std::string clauseText(const Copy &Text, const Clause &Part) {
  const auto *Both = dyn_cast<BinaryOperator>(Part.Test);
  const bool Compares = Both && Both->isComparisonOp();
  // The opposite comparison of floats would treat a NaN otherwise.
  if (!Part.Holds && Compares && Both->getLHS()->getType()->isIntegerType() &&
      Both->getOperatorLoc().isFileID())
    return fmt::format(
        "{} {} {}", Text.text(*Both->getLHS()),
        BinaryOperator::getOpcodeStr(BinaryOperator::negateComparisonOp(Both->getOpcode())).str(),
        Text.text(*Both->getRHS()));
  const bool Binds =
      (Compares && Part.Holds) || isa<DeclRefExpr, MemberExpr, ArraySubscriptExpr>(Part.Test);
  return (Part.Holds ? "" : "!") +
         (Binds ? Text.text(*Part.Test) : "(" + Text.text(*Part.Test) + ")");
}

std::vector<Clause> guardOf(const Stmt &Statement, bool IsLast) {
  const auto *If = dyn_cast<IfStmt>(&Statement);
  if (!If || If->getElse() || If->getInit() || If->getConditionVariable() || If->isConstexpr())
    return {};
  const std::vector<const Stmt *> Then = statementsOf(*If->getThen());
  const bool Returns = Then.size() == 1 && isa<ReturnStmt>(Then[0]);
  return Returns || IsLast ? clausesOf(*If->getCond(), !Returns) : std::vector<Clause>{};
}

} // namespace gpuopt::transform::merging
