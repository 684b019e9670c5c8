#include "clang_plugin/transforms/kit/launch/HostCode.h"

#include "clang_plugin/frontend/Launches.h"

#include <clang/AST/DynamicRecursiveASTVisitor.h>
#include <clang/Basic/SourceManager.h>
#include <fmt/core.h>

namespace gpuopt::transform {
namespace {

/// A helper that lies under more calls than this counts as impure, which also ends recursion.
constexpr unsigned DeepestCall = 4;

bool isPure(const Stmt &Value, unsigned Depth);

bool isPureCall(const CallExpr &Call, unsigned Depth) {
  const FunctionDecl *Callee = Call.getDirectCallee();
  if (!Callee)
    return false;
  const auto *Method = dyn_cast<CXXMethodDecl>(Callee);
  if (Callee->getASTContext().getSourceManager().isInSystemHeader(Callee->getLocation()))
    return (Method && (Method->isConst() || Method->getOverloadedOperator() == OO_Subscript)) ||
           llvm::is_contained({"min", "max", "abs", "ceil", "ceilf", "floor", "floorf", "sqrt",
                               "sqrtf", "pow", "log2", "data", "get"},
                              calleeName(Call));
  const Expr *Result = soleResultOf(Callee);
  return Result && Depth < DeepestCall && isPure(*Result, Depth + 1);
}

/// Null unless Node is an assignment, an increment or a decrement.
const Expr *targetOfChange(const Stmt &Node) {
  if (const auto *Both = dyn_cast<BinaryOperator>(&Node); Both && Both->isAssignmentOp())
    return Both->getLHS();
  const auto *One = dyn_cast<UnaryOperator>(&Node);
  return One && One->isIncrementDecrementOp() ? One->getSubExpr() : nullptr;
}

bool isPure(const Stmt &Value, unsigned Depth) {
  const auto *Call = dyn_cast<CallExpr>(&Value);
  return !targetOfChange(Value) && !isa<CXXNewExpr, CXXThrowExpr, StmtExpr, LambdaExpr>(Value) &&
         (!Call || isPureCall(*Call, Depth)) &&
         llvm::all_of(partsOf(Value), [&](const Stmt *Part) { return isPure(*Part, Depth); });
}

bool isOwnVariable(const VarDecl &Variable) {
  return Variable.hasLocalStorage() && !Variable.getType()->isReferenceType();
}

bool readsMemory(const Stmt &Node) {
  if (const auto *Mention = dyn_cast<DeclRefExpr>(&Node)) {
    const auto *Variable = dyn_cast<VarDecl>(Mention->getDecl());
    return Variable && !isOwnVariable(*Variable) && !Variable->getType().isConstQualified();
  }
  const auto *Member = dyn_cast<MemberExpr>(&Node);
  const auto *One = dyn_cast<UnaryOperator>(&Node);
  return (Member && Member->isArrow()) || (One && One->getOpcode() == UO_Deref) ||
         isa<ArraySubscriptExpr, CXXMemberCallExpr, CXXOperatorCallExpr>(Node) ||
         llvm::any_of(partsOf(Node), [](const Stmt *Part) { return readsMemory(*Part); });
}

struct FunctionLister : ConstDynamicRecursiveASTVisitor {
  explicit FunctionLister(const SourceManager &Sources) : Sources(Sources) {
    ShouldVisitTemplateInstantiations = true;
  }

  bool TraverseDecl(const Decl *Declared) override {
    if (!Declared || Sources.isInSystemHeader(Declared->getLocation()))
      return true;
    const auto *Function = dyn_cast<FunctionDecl>(Declared);
    if (!Function)
      return ConstDynamicRecursiveASTVisitor::TraverseDecl(Declared);
    if (Function->doesThisDeclarationHaveABody() && Function->getBody() &&
        !Function->isDependentContext())
      Found.insert(Function);
    return true;
  }

  const SourceManager &Sources;
  llvm::SetVector<const FunctionDecl *> Found;
};

} // namespace

bool isPure(const Stmt &Value) { return isPure(Value, 0); }

const Expr *soleResultOf(const FunctionDecl *Function) {
  const auto *Body = Function ? dyn_cast_or_null<CompoundStmt>(Function->getBody()) : nullptr;
  const auto *Return = Body ? dyn_cast_or_null<ReturnStmt>(Body->body_front()) : nullptr;
  return Return ? Return->getRetValue() : nullptr;
}

HostCode::HostCode(const Survey &Code, const FunctionDecl &Function)
    : Code(Code), Function(Function) {
  add(*Function.getBody(), nullptr);
  for (const Stmt *Node : Nodes)
    noteChanges(*Node);
}

void HostCode::add(const Stmt &Node, const Stmt *Parent) {
  if (!Parents.try_emplace(&Node, Parent).second)
    return;
  Order[&Node] = Nodes.size();
  Nodes.push_back(&Node);
  HasLabels |= isa<LabelStmt>(Node);
  if (const auto *Group = dyn_cast<DeclStmt>(&Node))
    for (const Decl *Declared : Group->decls())
      if (const auto *Variable = dyn_cast<VarDecl>(Declared))
        Declarations[Variable] = Group;
  for (const Stmt *Part : partsOf(Node))
    add(*Part, &Node);
}

void HostCode::noteChanges(const Stmt &Node) {
  const auto *Call = dyn_cast<CallExpr>(&Node);
  const Expr *Target = targetOfChange(Node);
  if ((Call && !isa<CUDAKernelCallExpr>(Call) && !isPureCall(*Call, 0) &&
       Call->getDirectCallee() != Code.Context.getcudaConfigureCallDecl()) ||
      (Target && readsMemory(*Target)))
    Changes[nullptr].push_back(&Node);
  const VarDecl *Variable = isa<DeclRefExpr>(Node) ? variableOf(cast<Expr>(Node)) : nullptr;
  if (!Variable || Variable->getType().isConstQualified())
    return;
  const Stmt *User = parentOf(Node);
  while (isa<ParenExpr, ConditionalOperator>(User) ||
         (isa<MemberExpr>(User) && isa<FieldDecl>(cast<MemberExpr>(User)->getMemberDecl())))
    User = parentOf(*User);
  const auto *Cast = dyn_cast<ImplicitCastExpr>(User);
  if ((Cast && onlyReads(*Cast)) || isa<LambdaExpr>(User))
    return;
  Changes[Variable].push_back(&Node);
  while (isa<CastExpr, ParenExpr, MemberExpr>(User) ||
         (isa<UnaryOperator>(User) && cast<UnaryOperator>(User)->getOpcode() == UO_AddrOf))
    User = parentOf(*User);
  const Expr *Assigned = targetOfChange(*User);
  if (lambdaAround(Node) || !(isa<CallExpr>(User) || (Assigned && contains(*Assigned, Node))))
    Aliased.insert(Variable);
}

std::vector<const DeclRefExpr *> HostCode::mentionsOf(const VarDecl &Variable) const {
  const auto IsCapture = [&](const Stmt *Part) {
    while (isa_and_nonnull<CastExpr, CXXConstructExpr>(parentOf(*Part)))
      Part = parentOf(*Part);
    const auto *Lambda = dyn_cast_or_null<LambdaExpr>(parentOf(*Part));
    return Lambda && llvm::any_of(Lambda->implicit_captures(), [&](const LambdaCapture &Each) {
             return Each.capturesVariable() && Each.getCapturedVar() == &Variable;
           });
  };
  std::vector<const DeclRefExpr *> Found;
  for (const Stmt *Node : Nodes)
    if (const auto *Mention = dyn_cast<DeclRefExpr>(Node);
        Mention && Mention->getDecl() == &Variable && !IsCapture(Mention))
      Found.push_back(Mention);
  return Found;
}

bool HostCode::isFixed(const VarDecl &Variable) const {
  return declarationOf(Variable) && isOwnVariable(Variable) && Variable.hasInit() &&
         !Changes.contains(&Variable);
}

bool HostCode::hasHiddenMentions(const VarDecl &Variable) const {
  if (Code.skippedMention(Function.getSourceRange(), Variable.getName()))
    return true;
  // The tree of statements lacks those in types, in template arguments and under sizeof, and an
  // instance lacks the branches that `if constexpr` discards.
  struct Finder : ConstDynamicRecursiveASTVisitor {
    bool VisitDeclRefExpr(const DeclRefExpr *Mention) override {
      if (Mention->getDecl()->getLocation() == Declared)
        Places.insert(Mention->getLocation());
      return true;
    }
    SourceLocation Declared;
    std::set<SourceLocation> Places;
  } Written;
  Written.Declared = Variable.getLocation();
  Written.TraverseStmt(patternOf(Function).getBody());
  for (const DeclRefExpr *Mention : mentionsOf(Variable))
    Written.Places.erase(Mention->getLocation());
  return !Written.Places.empty();
}

bool HostCode::isInside(const Stmt &Inner, const Stmt &Outer) const {
  const Stmt *Above = &Inner;
  while (Above && Above != &Outer)
    Above = parentOf(*Above);
  return Above;
}

const Stmt *HostCode::lambdaAround(const Stmt &Part) const {
  const Stmt *Above = &Part;
  while (Above && !isa<LambdaExpr>(Above))
    Above = parentOf(*Above);
  return Above;
}

bool HostCode::isVisible(const VarDecl &Variable, const Stmt &Place) const {
  const DeclStmt *Group = declarationOf(Variable);
  return !Group ||
         (isInside(Place, *parentOf(*Group)) &&
          Code.sources().isBeforeInTranslationUnit(Variable.getEndLoc(), Place.getBeginLoc()));
}

/// Counts the changes above Place, and names the innermost loop round it that repeats one.
std::string HostCode::stateAt(const std::vector<const Stmt *> &Made, const Stmt &Place) const {
  if (HasLabels || lambdaAround(Place))
    return fmt::format("at{}", Order.lookup(&Place));
  const Stmt *Loop = &Place;
  while (Loop && !(isLoop(*Loop) &&
                   llvm::any_of(Made, [&](const Stmt *Each) { return isInside(*Each, *Loop); })))
    Loop = parentOf(*Loop);
  const auto IsAbove = [&](const Stmt *Each) {
    return Order.lookup(Each) < Order.lookup(&Place) && !isInside(Place, *Each);
  };
  return fmt::format("{}in{}", llvm::count_if(Made, IsAbove), Order.lookup(Loop));
}

std::string HostCode::stateAt(const Expr &Value, const Stmt &Place) const {
  std::string State;
  if (readsMemory(Value) && Changes.contains(nullptr))
    State = stateAt(Changes.at(nullptr), Place);
  for (const DeclRefExpr *Mention : allIn<DeclRefExpr>(Value)) {
    const VarDecl *Variable = variableOf(*Mention);
    State += fmt::format("#{}", Mention->getDecl()->getID());
    if (Aliased.contains(Variable))
      State += fmt::format("at{}", Order.lookup(&Place));
    else if (Variable && Changes.contains(Variable))
      State += ":" + stateAt(Changes.at(Variable), Place);
  }
  return State;
}

std::string HostCode::keyOf(const Expr &Value) const {
  std::string Key;
  llvm::raw_string_ostream Stream(Key);
  bare(Value).printPretty(Stream, nullptr, Code.Context.getPrintingPolicy());
  return Key + (isPure(Value) ? stateAt(Value, Value) : fmt::format("at{}", Order.lookup(&Value)));
}

bool HostCode::holdsAt(const Expr &Value, const Stmt &Place) const {
  if (isInside(Value, Place))
    return true;
  const auto LaunchAround = [&](const Stmt *Part) {
    while (Part && !isa<CUDAKernelCallExpr>(Part))
      Part = parentOf(*Part);
    return Part;
  };
  if (!isPure(Value))
    return false;
  if (LaunchAround(&Value) && LaunchAround(&Value) == LaunchAround(&Place))
    return true;
  const auto IsNamed = [&](const ValueDecl &Named) {
    const auto *Variable = dyn_cast<VarDecl>(&Named);
    return (!Variable || isVisible(*Variable, Place)) &&
           llvm::none_of(Declarations, [&](const auto &Other) {
             return Other.first != &Named && Other.first->getDeclName() == Named.getDeclName() &&
                    isVisible(*Other.first, Place);
           });
  };
  // Memory may not be there yet at an earlier place, and a lambda may not capture a variable.
  return !(readsMemory(Value) && Order.lookup(&Place) < Order.lookup(&Value)) &&
         (lambdaAround(Value) == lambdaAround(Place) || constantOf(Value, Code.Context)) &&
         llvm::all_of(allIn<DeclRefExpr>(Value),
                      [&](const DeclRefExpr *Each) { return IsNamed(*Each->getDecl()); }) &&
         llvm::all_of(allIn<MemberExpr>(Value),
                      [&](const MemberExpr *Each) {
                        return !Each->isImplicitAccess() || IsNamed(*Each->getMemberDecl());
                      }) &&
         stateAt(Value, Value) == stateAt(Value, Place);
}

bool HostCode::admitsDeclarationAt(const Stmt &Statement) const {
  // A jump to a label or a case may not pass a declaration.
  const auto *Block = dyn_cast_or_null<CompoundStmt>(parentOf(Statement));
  return Block && !HasLabels && !isa_and_nonnull<SwitchStmt>(parentOf(*Block));
}

std::vector<LaunchingFunction> launchersOf(const Survey &Code,
                                           const std::vector<const FunctionDecl *> &Instances) {
  llvm::DenseSet<const CUDAKernelCallExpr *> Wanted, Placed;
  for (const CUDAKernelCallExpr *Launch : Code.Launches)
    if (llvm::any_of(Instances, [&](const FunctionDecl *Each) {
          return declaresSameEntity(Each, Launch->getDirectCallee());
        }))
      Wanted.insert(Launch);
  FunctionLister Lister(Code.sources());
  Lister.TraverseDecl(Code.Context.getTranslationUnitDecl());
  std::vector<LaunchingFunction> Found;
  for (const FunctionDecl *Function : Lister.Found) {
    llvm::SetVector<const CUDAKernelCallExpr *> Own;
    for (const CUDAKernelCallExpr *Launch : allIn<CUDAKernelCallExpr>(*Function->getBody()))
      if (Wanted.contains(Launch))
        Own.insert(Launch);
    Placed.insert_range(Own);
    if (!Own.empty())
      Found.push_back({HostCode(Code, *Function), {Own.begin(), Own.end()}});
  }
  if (Placed.size() < Wanted.size())
    throw Refusal("one of its launches lies outside the body of any function");
  return Found;
}

} // namespace gpuopt::transform
