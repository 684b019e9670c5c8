#include "clang_plugin/transforms/serial/LoopTurn.h"

namespace gpuopt::transform::serial {

LoopTurn::LoopTurn(const KernelCode &Kernel, const Overlaps &Memory, const Stmt &Loop)
    : Kernel(Kernel), Memory(Memory), Loop(Loop), Done(effectsOf(Kernel, Loop)) {
  for (const Stmt *Part : std::array<const Stmt *, 4>{start(), condition(), &body(), increment()})
    if (Part)
      number(*Part);
  for (const Stmt *Each : allIn<Stmt>(body()))
    if (isa<BreakStmt, ContinueStmt, ReturnStmt>(Each) &&
        Kernel.functionOf(*Each) == Kernel.functionOf(Loop))
      Jumps.push_back(Each);
}

void LoopTurn::number(const Stmt &Part) {
  for (const Stmt *Inner : partsOf(Part))
    number(*Inner);
  Order.try_emplace(&Part, Order.size() + 1);
}

const Stmt &LoopTurn::statement() const {
  const Stmt *Above = Kernel.parentOf(Loop);
  return isa_and_nonnull<AttributedStmt>(Above) ? *Above : Loop;
}

const Stmt &LoopTurn::body() const {
  const auto *For = dyn_cast<ForStmt>(&Loop);
  return For ? *For->getBody() : *cast<WhileStmt>(Loop).getBody();
}

const Stmt *LoopTurn::start() const {
  return isa<ForStmt>(Loop) ? cast<ForStmt>(Loop).getInit() : nullptr;
}

const Expr *LoopTurn::condition() const {
  return isa<ForStmt>(Loop) ? cast<ForStmt>(Loop).getCond() : cast<WhileStmt>(Loop).getCond();
}

const Expr *LoopTurn::increment() const {
  return isa<ForStmt>(Loop) ? cast<ForStmt>(Loop).getInc() : nullptr;
}

bool LoopTurn::precedes(const Stmt &First, const Stmt &Second) const {
  return Order.lookup(&First) < Order.lookup(&Second);
}

const Stmt &LoopTurn::momentOf(const MemoryAccess &Access) const {
  if (Access.Via)
    return *Access.Via;
  if (!Access.writes() || !Access.Node->isGLValue())
    return *Access.Node;
  const Stmt *Above = Kernel.parentOf(*Access.Node);
  while (isa<ParenExpr>(Above))
    Above = Kernel.parentOf(*Above);
  return *Above;
}

std::vector<Guard> LoopTurn::guardsOf(const Stmt &Part) const {
  std::vector<Guard> Guards;
  const Stmt *Inner = &Part;
  for (const Stmt *Outer = nullptr; (Outer = Kernel.parentOf(*Inner)) != &Loop; Inner = Outer) {
    const auto *If = dyn_cast<IfStmt>(Outer);
    const auto *Choice = dyn_cast<ConditionalOperator>(Outer);
    const auto *Both = dyn_cast<BinaryOperator>(Outer);
    if (If && (Inner == If->getThen() || Inner == If->getElse()))
      Guards.push_back({If, If->getCond(), Inner == If->getThen()});
    else if (Choice && Inner != Choice->getCond())
      Guards.push_back({Choice, Choice->getCond(), Inner == Choice->getTrueExpr()});
    else if (Both && Both->isLogicalOp() && Inner == Both->getRHS())
      Guards.push_back({Both, Both->getLHS(), Both->getOpcode() == BO_LAnd});
    else if (isLoop(*Outer) || isa<SwitchStmt, LambdaExpr, BinaryConditionalOperator>(Outer))
      Guards.push_back({Outer});
  }
  std::ranges::reverse(Guards);
  return Guards;
}

bool LoopTurn::followsAJump(const Stmt &Part) const {
  return llvm::any_of(Jumps, [&](const Stmt *Jump) {
    return precedes(*Jump, Part) &&
           (isa<ReturnStmt>(Jump) || contains(*Kernel.loopsAround(*Jump).front(), Part));
  });
}

bool LoopTurn::changes(const VarDecl &Variable) const {
  // Other variables are memory, whose accesses are judged one by one.
  if (!Variable.hasLocalStorage())
    return false;
  const DeclStmt *Declared = Kernel.declarationOf(Variable);
  if (Done.Written.contains(&Variable) || (Declared && Order.contains(Declared)))
    return true;
  const auto Escapes = [&](const Expr *Mention) { return Kernel.useOf(*Mention) == Use::Escape; };
  const auto GoesAnywhere = [](const MemoryAccess &Each) { return Each.writes() && !Each.At.Root; };
  return llvm::any_of(Kernel.mentionsOf(Variable), Escapes) &&
         llvm::any_of(Done.Accesses, GoesAnywhere);
}

std::vector<const DeclRefExpr *> LoopTurn::changesOf(const VarDecl &Variable) const {
  std::vector<const DeclRefExpr *> Found;
  for (const DeclRefExpr *Mention : Kernel.mentionsOf(Variable)) {
    const Use How = Kernel.useOf(*Mention);
    const bool IsInATurn = Order.contains(Mention) && !(start() && contains(*start(), *Mention));
    if (How == Use::Escape || (How != Use::Read && How != Use::None && IsInATurn))
      Found.push_back(Mention);
  }
  return Found;
}

const Expr *LoopTurn::definitionOf(const DeclRefExpr &Mention) const {
  const auto *Variable = dyn_cast<VarDecl>(Mention.getDecl());
  if (!Variable || !Variable->hasLocalStorage() || !Variable->getType()->isScalarType() ||
      !Order.contains(&Mention))
    return nullptr;
  const std::vector<const DeclRefExpr *> Changes = changesOf(*Variable);
  if (const DeclStmt *Declared = Kernel.declarationOf(*Variable); Changes.empty()) {
    const Expr *Value = Variable->getInit();
    const bool IsInBody = Declared && Order.contains(Declared) && Declared != start();
    return IsInBody && Value && !isa<InitListExpr>(Value) && precedes(*Value, Mention) ? Value
                                                                                       : nullptr;
  }
  const auto *Setting = dyn_cast<BinaryOperator>(Kernel.parentOf(*Changes[0]));
  if (Changes.size() > 1 || !Setting || Setting->getOpcode() != BO_Assign ||
      mentions(*Setting->getRHS(), *Variable))
    return nullptr;
  const Stmt &Block = *Kernel.parentOf(*Setting);
  return isa<CompoundStmt>(Block) && !isa<SwitchStmt>(Kernel.parentOf(Block)) &&
                 contains(Block, Mention) && precedes(*Setting, Mention)
             ? Setting->getRHS()
             : nullptr;
}

bool LoopTurn::isPure(const Stmt &Node, Assumptions &Needed) const {
  const auto *One = dyn_cast<UnaryOperator>(&Node);
  const auto *Both = dyn_cast<BinaryOperator>(&Node);
  const auto *Operator = dyn_cast<CXXOperatorCallExpr>(&Node);
  if ((One && One->isIncrementDecrementOp()) || (Both && Both->isAssignmentOp()) ||
      (Operator && Operator->isAssignmentOp()) || isa<LambdaExpr, StmtExpr>(Node))
    return false;
  for (const std::vector<const Stmt *> *Each : {&Done.Barriers, &Done.WarpOperations, &Done.Opaque})
    if (llvm::is_contained(*Each, &Node))
      return false;
  // A lambda or a member function reaches variables that its call does not name.
  if (Operator || isa<CXXMemberCallExpr>(Node))
    if (const Effects Inside = effectsOf(Kernel, Node);
        llvm::any_of(llvm::concat<const VarDecl *const>(Inside.Read, Inside.Written),
                     [&](const VarDecl *Each) {
                       return changes(*Each) &&
                              Each->getParentFunctionOrMethod() ==
                                  static_cast<const DeclContext *>(Kernel.functionOf(Loop));
                     }))
      return false;
  const bool SeesOthers = !Done.Barriers.empty() || !Done.WarpOperations.empty();
  return llvm::all_of(Done.Accesses, [&](const MemoryAccess &Each) {
    if ((Each.Via ? Each.Via : Each.Node) != &Node || Each.At.In == MemorySpace::Constant ||
        Each.At.In == MemorySpace::Local)
      return true;
    if (Each.writes() || Each.isVolatile() || !Done.Opaque.empty() ||
        (SeesOthers && !Memory.isReadOnly(Each, Needed)))
      return false;
    return llvm::all_of(Done.Accesses, [&](const MemoryAccess &Other) {
      return !Other.writes() || Memory.areApart(Other, Each, Needed);
    });
  });
}

bool LoopTurn::isInvariant(const Stmt &Value, Assumptions &Needed) const {
  if (const auto *Mention = dyn_cast<DeclRefExpr>(&Value); Mention && variableOf(*Mention)) {
    if (const Expr *Definition = definitionOf(*Mention))
      return isInvariant(*Definition, Needed);
    const DeclStmt *Declared = Kernel.declarationOf(*variableOf(*Mention));
    if (changes(*variableOf(*Mention)) || (Declared && Order.contains(Declared)))
      return false;
  }
  return isPure(Value, Needed) &&
         llvm::all_of(partsOf(Value), [&](const Stmt *Part) { return isInvariant(*Part, Needed); });
}

std::string LoopTurn::standaloneTextOf(const Expr &Value, const Copy &Changes) const {
  return textWithDefinitions(Kernel, Value, Changes,
                             [&](const DeclRefExpr &Mention) { return definitionOf(Mention); });
}

std::vector<const Stmt *> editableLoopsOf(const KernelCode &Kernel) {
  std::vector<const Stmt *> Loops;
  std::set<Span> Texts;
  std::set<Span> Repeated;
  for (const Stmt *Each : Kernel.all<Stmt>()) {
    const auto *For = dyn_cast<ForStmt>(Each);
    const auto *While = dyn_cast<WhileStmt>(Each);
    if (!(For && !For->getConditionVariable()) && !(While && !While->getConditionVariable()))
      continue;
    const std::optional<Span> Bytes = findSpan(Kernel.survey(), Each->getSourceRange());
    if (!Bytes || Each->getBeginLoc().isMacroID() || !Kernel.concerns(*Each))
      continue;
    Loops.push_back(Each);
    if (!Texts.insert(*Bytes).second)
      Repeated.insert(*Bytes);
  }
  // Each instance of a helper's template would want its own edit of the one text.
  std::erase_if(Loops, [&](const Stmt *Each) {
    return Repeated.contains(spanOf(Kernel.survey(), Each->getSourceRange()));
  });
  return Loops;
}

} // namespace gpuopt::transform::serial
