#include "clang_plugin/transforms/reductions/Liveness.h"

namespace gpuopt::transform {
namespace {

/// The parts of a variable that have been set, as "x;" or "2;y;". The whole is "".
using Parts = std::set<std::string>;

class FirstUses {
public:
  FirstUses(const KernelCode &Kernel, const VarDecl &Variable, unsigned Depth = 0)
      : Kernel(Kernel), Variable(Variable), Depth(Depth) {}

  bool ReadsOldValue = false;

  void walk(const Stmt &Code, Parts &Set) {
    const auto *Value = dyn_cast<Expr>(&Code);
    const auto *Both = dyn_cast<BinaryOperator>(&Code);
    const auto *Operator = dyn_cast<CXXOperatorCallExpr>(&Code);
    if (const std::optional<std::string> Part = Value ? partOf(*Value) : std::nullopt)
      ReadsOldValue |=
          llvm::none_of(Set, [&](const std::string &Each) { return Part->starts_with(Each); });
    else if (Both && Both->getOpcode() == BO_Assign)
      assign(*Both->getLHS(), *Both->getRHS(), Set);
    else if (Operator && Operator->getOperator() == OO_Equal)
      assign(*Operator->getArg(0), *Operator->getArg(1), Set);
    else if (const auto *Call = dyn_cast<CallExpr>(&Code))
      call(*Call, Set);
    else if (const auto *If = dyn_cast<IfStmt>(&Code))
      branch({If->getInit(), If->getConditionVariableDeclStmt(), If->getCond()},
             {If->getThen(), If->getElse()}, Set);
    else if (const auto *For = dyn_cast<ForStmt>(&Code))
      branch({For->getInit(), For->getCond()}, {For->getBody(), For->getInc(), nullptr}, Set);
    else if (const auto *Switch = dyn_cast<SwitchStmt>(&Code))
      perhaps({Switch->getInit(), Switch->getCond()}, statementsOf(*Switch->getBody()), Set);
    else if (isLoop(Code) || isa<AbstractConditionalOperator, LambdaExpr>(Code) ||
             (Both && Both->isLogicalOp()))
      perhaps({}, partsOf(Code), Set);
    else
      for (const Stmt *Each : partsOf(Code))
        walk(*Each, Set);
    if (const auto *Group = dyn_cast<DeclStmt>(&Code);
        Group && llvm::is_contained(Group->decls(), &Variable))
      Set.insert("");
  }

private:
  /// A subscript that is not constant is written as "?".
  std::optional<std::string> partOf(const Expr &Place) const {
    const Expr *Node = Place.IgnoreParens();
    if (isa<DeclRefExpr>(Node) && variableOf(*Node) == &Variable)
      return "";
    if (const auto *Member = dyn_cast<MemberExpr>(Node);
        Member && !Member->isArrow() && isa<FieldDecl>(Member->getMemberDecl()))
      if (const std::optional<std::string> Whole = partOf(*Member->getBase()))
        return *Whole + Member->getMemberDecl()->getNameAsString() + ";";
    const auto *Element = dyn_cast<ArraySubscriptExpr>(Node);
    if (!Element || !bare(*Element->getBase()).getType()->isArrayType() ||
        mentions(*Element->getIdx(), Variable))
      return std::nullopt;
    const std::optional<std::string> Whole = partOf(bare(*Element->getBase()));
    const std::optional<int64_t> Index = constantOf(*Element->getIdx(), Kernel.context());
    return Whole ? std::optional(*Whole + (Index ? std::to_string(*Index) : "?") + ";") : Whole;
  }

  void assign(const Expr &Target, const Expr &Value, Parts &Set) {
    walk(Value, Set);
    if (const std::optional<std::string> Part = partOf(Target); !Part)
      walk(Target, Set);
    else if (!StringRef(*Part).contains('?'))
      Set.insert(*Part);
  }

  /// True if the callee always sets what it is given there, without reading it.
  bool isOutput(const CallExpr &Call, const FunctionDecl &Callee, unsigned Index) const {
    constexpr unsigned MostDepth = 8;
    if (!llvm::is_contained(Kernel.functions(), &Callee))
      return Index > 0 &&
             (StringRef(calleeName(Call)).contains("sincos") ||
              llvm::is_contained({"modf", "modff", "frexp", "frexpf"}, calleeName(Call)));
    if (Index >= Callee.getNumParams() || Depth == MostDepth ||
        !Callee.getParamDecl(Index)->getType()->isReferenceType())
      return false;
    FirstUses Inner(Kernel, *Callee.getParamDecl(Index), Depth + 1);
    Parts Set;
    Inner.walk(*Callee.getBody(), Set);
    const auto *Body = dyn_cast<CompoundStmt>(Callee.getBody());
    return !Inner.ReadsOldValue && Set.contains("") && Body &&
           llvm::all_of(allIn<ReturnStmt>(*Body),
                        [&](const Stmt *Each) { return Each == Body->body_back(); });
  }

  void call(const CallExpr &Call, Parts &Set) {
    const CallFrame Frame = frameOf(Call, nullptr);
    Parts Outputs;
    walk(Frame.Object ? *Frame.Object : *Call.getCallee(), Set);
    for (const auto &[Index, Given] : llvm::enumerate(Frame.Arguments)) {
      const auto *Pointer = dyn_cast<UnaryOperator>(Given->IgnoreParens());
      const std::optional<std::string> Part =
          partOf(Pointer && Pointer->getOpcode() == UO_AddrOf ? *Pointer->getSubExpr() : *Given);
      if (Part && !StringRef(*Part).contains('?') && Frame.Callee &&
          isOutput(Call, *Frame.Callee, Index))
        Outputs.insert(*Part);
      else
        walk(*Given, Set);
    }
    Set.merge(Outputs);
  }

  /// Head runs, and then one of Sides. Null stands for nothing.
  void branch(const std::vector<const Stmt *> &Head, const std::vector<const Stmt *> &Sides,
              Parts &Set) {
    for (const Stmt *Each : Head)
      if (Each)
        walk(*Each, Set);
    std::optional<Parts> Common;
    for (const Stmt *Side : Sides) {
      Parts Own = Set;
      if (Side)
        walk(*Side, Own);
      std::erase_if(Own,
                    [&](const std::string &Each) { return Common && !Common->contains(Each); });
      Common = std::move(Own);
    }
    Set = std::move(*Common);
  }

  void perhaps(const std::vector<const Stmt *> &Head, std::vector<const Stmt *> Sides, Parts &Set) {
    Sides.push_back(nullptr);
    branch(Head, Sides, Set);
  }

  const KernelCode &Kernel;
  const VarDecl &Variable;
  unsigned Depth;
};

} // namespace

bool readsBeforeSetting(const KernelCode &Kernel, const Stmt &Code, const VarDecl &Variable) {
  FirstUses Walker(Kernel, Variable);
  Parts Set;
  Walker.walk(Code, Set);
  return Walker.ReadsOldValue;
}

bool isLiveAfter(const KernelCode &Kernel, const Stmt &Statement, const VarDecl &Variable) {
  FirstUses Walker(Kernel, Variable);
  bool MayJump = false;
  const Stmt *Inner = &Statement;
  for (const Stmt *Outer = nullptr; (Outer = Kernel.parentOf(*Inner)); Inner = Outer) {
    Parts Set;
    if (isa<CompoundStmt>(Outer)) {
      const std::vector<const Stmt *> All = statementsOf(*Outer);
      for (auto Next = llvm::find(All, Inner); Next != All.end(); ++Next) {
        MayJump |= !allIn<BreakStmt>(**Next).empty() || !allIn<ContinueStmt>(**Next).empty();
        if (*Next != Inner)
          Walker.walk(**Next, Set);
        if (Set.contains("") && !MayJump)
          return Walker.ReadsOldValue;
      }
    } else if (isLoop(*Outer)) {
      const auto *For = dyn_cast<ForStmt>(Outer);
      for (const Stmt *Part : partsOf(*Outer))
        if (Parts Own; !For || Part != For->getInit())
          Walker.walk(*Part, Own);
    }
  }
  return Walker.ReadsOldValue || hasAlias(Kernel, Variable);
}

bool hasAlias(const KernelCode &Kernel, const VarDecl &Variable) {
  return llvm::any_of(Kernel.mentionsOf(Variable), [&](const DeclRefExpr *Mention) {
    if (Mention->refersToEnclosingVariableOrCapture())
      return true;
    const Stmt *Above = Kernel.parentOf(*Mention);
    while (isa_and_nonnull<Expr>(Above) && !isa<CallExpr, CXXConstructExpr>(Above))
      Above = Kernel.parentOf(*Above);
    const auto *Call = dyn_cast_or_null<CallExpr>(Above);
    const bool IsOnlyLent = Call && !Call->getType()->isPointerType();
    return Kernel.useOf(*Mention) == Use::Escape && !IsOnlyLent;
  });
}

std::vector<const VarDecl *> outerVariablesChangedBy(const KernelCode &Kernel, const Stmt &Code) {
  const std::vector<const VarDecl *> Inner = declaredIn(Code);
  std::vector<const VarDecl *> Changed;
  for (const VarDecl *Each : effectsOf(Kernel, Code).Written)
    if (Each->hasLocalStorage() && !Each->getType()->isReferenceType() &&
        Each->getParentFunctionOrMethod() == Kernel.functionOf(Code) &&
        !llvm::is_contained(Inner, Each))
      Changed.push_back(Each);
  std::ranges::sort(Changed, {}, [](const VarDecl *Each) {
    return std::pair(Each->getLocation().getRawEncoding(), Each->getName());
  });
  return Changed;
}

} // namespace gpuopt::transform
