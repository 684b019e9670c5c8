#include "clang_plugin/transforms/serial/Steering.h"

#include "clang_plugin/frontend/SourceFacts.h"
#include "clang_plugin/transforms/kit/Dependence.h"
#include "clang_plugin/transforms/kit/Loops.h"

namespace gpuopt::transform::serial {

/// Variables may be defined through each other, so only so many are followed.
constexpr unsigned MostDepth = 8;

Steering::Steering(const KernelCode &Kernel) : Kernel(Kernel) {
  for (const DeclStmt *Group : Kernel.all<DeclStmt>())
    for (const VarDecl *Variable : declaredIn(*Group))
      if (Variable->hasInit())
        Values.emplace(Variable, Variable->getInit());
  for (const BinaryOperator *Setting : Kernel.all<BinaryOperator>())
    if (Setting->isAssignmentOp() && variableOf(*Setting->getLHS()))
      Values.emplace(variableOf(*Setting->getLHS()), Setting->getRHS());
  for (const CallExpr *Call : Kernel.all<CallExpr>())
    if (const CallFrame Frame = frameOf(*Call, nullptr);
        llvm::is_contained(Kernel.functions(), Frame.Callee))
      for (const auto &[Input, Given] : llvm::zip(Frame.Callee->parameters(), Frame.Arguments))
        Values.emplace(Input, Given);
  while (spread()) {
  }

  const Dependence Flow(Kernel);
  const auto NoteBranch = [&](const Expr *Condition) {
    if (Condition && !argumentsIn(*Condition).empty() && Flow.of(*Condition).isUniformInLaunch())
      note(Condition, &Roles::PicksBranch);
  };
  for (const Stmt *Each : Kernel.all<Stmt>()) {
    const auto *Both = dyn_cast<BinaryOperator>(Each);
    if (const auto *For = dyn_cast<ForStmt>(Each)) {
      note(For->getCond(), &Roles::BoundsLoop);
    } else if (const auto *While = dyn_cast<WhileStmt>(Each)) {
      note(While->getCond(), &Roles::BoundsLoop);
    } else if (const auto *If = dyn_cast<IfStmt>(Each)) {
      NoteBranch(If->getCond());
    } else if (const auto *Switch = dyn_cast<SwitchStmt>(Each)) {
      NoteBranch(Switch->getCond());
    } else if (const auto *Choice = dyn_cast<ConditionalOperator>(Each)) {
      NoteBranch(Choice->getCond());
    } else if (Both && Both->getType()->isIntegerType()) {
      if (llvm::is_contained({BO_Div, BO_Rem, BO_DivAssign, BO_RemAssign}, Both->getOpcode()))
        note(Both->getRHS(), &Roles::Divides);
      else if (Both->getOpcode() == BO_Mul)
        note(Both, &Roles::Strides);
    }
  }
}

bool Steering::spread() {
  bool Grew = false;
  for (const auto &[Variable, Value] : Values) {
    if (Variable->getType().getNonReferenceType()->isRecordType()) {
      const std::string Path = pathOf(*Value);
      Grew |= !Path.empty() && Paths.emplace(Variable, Path).second;
    } else if (Variable->getType().getNonReferenceType()->isIntegralOrEnumerationType()) {
      for (const std::string &Name : argumentsIn(*Value))
        Grew |= Reached[Variable].insert(Name).second;
    }
  }
  return Grew;
}

void Steering::note(const Stmt *Value, bool Roles::*Role) {
  if (Value)
    for (const std::string &Name : argumentsIn(*Value))
      Found[Name].*Role = true;
}

std::string Steering::pathOf(const Expr &Value) const {
  const Expr &Node = bare(Value);
  if (const std::optional<Builtin> Size = builtinOf(Node))
    return Size->Kind == Builtin::BlockDim ? Size->spelling() : "";
  if (const auto *Copied = dyn_cast<CXXConstructExpr>(&Node))
    return Copied->getConstructor()->isCopyConstructor() ? pathOf(*Copied->getArg(0)) : "";
  if (const auto *Member = dyn_cast<MemberExpr>(&Node)) {
    const auto *Field = dyn_cast<FieldDecl>(Member->getMemberDecl());
    const std::string Whole = Field && !Member->isArrow() ? pathOf(*Member->getBase()) : "";
    return Whole.empty() ? "" : memberName(Whole, *Field);
  }
  const VarDecl *Variable = variableOf(Node);
  if (Variable && llvm::is_contained(Kernel.function().parameters(), Variable))
    return Variable->getNameAsString();
  return Paths.contains(Variable) ? Paths.at(Variable) : "";
}

std::set<std::string> Steering::argumentsIn(const Stmt &Value) const {
  if (isa<ArraySubscriptExpr, LambdaExpr>(Value))
    return {};
  if (const auto *Node = dyn_cast<Expr>(&Value)) {
    if (const std::string Path = pathOf(*Node); !Path.empty())
      return Node->getType()->isIntegralOrEnumerationType() ? std::set{Path}
                                                            : std::set<std::string>{};
    if (const auto Known = Reached.find(variableOf(*Node)); Known != Reached.end())
      return Known->second;
  }
  std::set<std::string> Names;
  for (const Stmt *Part : partsOf(Value))
    Names.merge(argumentsIn(*Part));
  return Names;
}

bool Steering::followsFrom(const Stmt &Value, const std::set<std::string> &Known,
                           unsigned Depth) const {
  const auto *Node = dyn_cast<Expr>(&Value);
  if (!Node || Depth > MostDepth)
    return false;
  if (constantOf(*Node, Kernel.context()) || Known.contains(pathOf(*Node)))
    return true;
  if (const VarDecl *Variable = variableOf(*Node)) {
    for (const Stmt *Loop : Kernel.loopsAround(*Node))
      if (const std::optional<CountedLoop> Counted = countedLoopOf(Kernel, *Loop);
          Counted && Counted->Counter == Variable)
        return followsFrom(*Counted->Start, Known, Depth + 1) &&
               followsFrom(*Counted->Bound, Known, Depth + 1);
    return Values.contains(Variable) &&
           (!Kernel.isChanged(*Variable) || Kernel.soleValueOf(*Variable)) &&
           llvm::all_of(llvm::make_range(Values.equal_range(Variable)), [&](const auto &Given) {
             return followsFrom(*Given.second, Known, Depth + 1);
           });
  }
  return isa<BinaryOperator, CastExpr, ParenExpr, UnaryOperator, ConditionalOperator>(Node) &&
         llvm::all_of(partsOf(*Node),
                      [&](const Stmt *Part) { return followsFrom(*Part, Known, Depth); });
}

} // namespace gpuopt::transform::serial
