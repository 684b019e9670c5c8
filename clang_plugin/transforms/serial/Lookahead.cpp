#include "clang_plugin/transforms/serial/Lookahead.h"

#include "clang_plugin/transforms/kit/Lambdas.h"

namespace gpuopt::transform::serial {
namespace {

/// An index, what it points to, and what that points to.
constexpr unsigned MostRounds = 3;
constexpr int64_t WidestBytes = 16;

void split(const Expr &Value, BinaryOperatorKind At, std::vector<const Expr *> &Into) {
  const auto *Both = dyn_cast<BinaryOperator>(&bare(Value));
  if (!Both || Both->getOpcode() != At)
    return Into.push_back(&Value);
  split(*Both->getLHS(), At, Into);
  split(*Both->getRHS(), At, Into);
}

int64_t bytesOf(const KernelCode &Kernel, const MemoryAccess &Access) {
  return Access.Type->isIncompleteType()
             ? INT32_MAX
             : Kernel.context().getTypeSizeInChars(Access.Type).getQuantity();
}

} // namespace

Lookahead::Lookahead(const KernelCode &Kernel, const Overlaps &Memory, const Stmt &Loop)
    : Turn(Kernel, Memory, Loop), Kernel(Kernel) {
  if (!Turn.condition() || !Turn.effects().Opaque.empty() ||
      llvm::any_of(allIn<Stmt>(Turn.body()),
                   [](const Stmt *Each) { return isLoop(*Each) || isa<LabelStmt>(Each); }))
    return;
  findSteppers();
  findExits();
  if (Exits.empty())
    return;
  std::vector<const MemoryAccess *> Loads;
  for (const MemoryAccess &Each : Turn.effects().Accesses)
    if (!Each.Via && (contains(Turn.body(), *Each.Node) || contains(*Turn.condition(), *Each.Node)))
      Loads.push_back(&Each);
  std::ranges::stable_sort(
      Loads, [&](auto *First, auto *Second) { return Turn.precedes(*First->Node, *Second->Node); });
  for (const MemoryAccess *Each : Loads)
    addFetch(*Each);
}

void Lookahead::findSteppers() {
  std::vector<const Expr *> Steps;
  if (llvm::none_of(Turn.jumps(), llvm::IsaPred<ContinueStmt>))
    for (const Stmt *Each : statementsOf(Turn.body()))
      if (const auto *Value = dyn_cast<Expr>(Each))
        Steps.push_back(Value);
  if (Turn.increment())
    split(*Turn.increment(), BO_Comma, Steps);
  for (const Expr *Each : Steps)
    addStepper(*Each);
}

void Lookahead::addStepper(const Expr &Step) {
  const auto *One = dyn_cast<UnaryOperator>(&Step);
  const auto *Both = dyn_cast<BinaryOperator>(&Step);
  if (!(One && One->isIncrementDecrementOp()) && !(Both && Both->isAssignmentOp()))
    return;
  const VarDecl *Variable = variableOf(One ? *One->getSubExpr() : *Both->getLHS());
  if (!Variable || !Variable->hasLocalStorage() || Turn.changesOf(*Variable).size() != 1 ||
      !(Variable->getType()->isIntegerType() || Variable->getType()->isPointerType()) ||
      Kernel.context().getTypeSize(Variable->getType()) < 32 ||
      llvm::is_contained(declaredIn(Turn.body()), Variable))
    return;
  if (One)
    return Steppers.push_back({Variable, &Step, One->isIncrementOp() ? 1 : -1});
  if (Both->getOpcode() == BO_Assign)
    Both = dyn_cast<BinaryOperator>(Both->getRHS()->IgnoreParenCasts());
  const bool Adds = Both && (Both->getOpcode() == BO_Add || Both->getOpcode() == BO_AddAssign);
  const bool Subtracts = Both && (Both->getOpcode() == BO_Sub || Both->getOpcode() == BO_SubAssign);
  Assumptions Needed;
  if ((Adds || Subtracts) && variableOf(*Both->getLHS()->IgnoreParenCasts()) == Variable &&
      Both->getRHS()->getType()->isIntegerType() && Turn.isInvariant(*Both->getRHS(), Needed) &&
      Needed.empty())
    Steppers.push_back({Variable, &Step, polynomialOf(Kernel, *Both->getRHS()) * (Adds ? 1 : -1)});
}

const Expr *Lookahead::soleTestOf(const Stmt &Jump) const {
  const std::vector<Guard> Guards = Turn.guardsOf(Jump);
  return Guards.size() == 1 && Guards[0].Holds ? Guards[0].Condition : nullptr;
}

void Lookahead::findExits() {
  const auto Add = [&](const Expr *Condition, bool EndsIf) {
    Assumptions Needed;
    if (Condition && roundsFor(*Condition, *Condition, Needed) == 0U) {
      Exits.push_back({Condition, EndsIf});
      Assumed.add(Needed);
    } else {
      EndsOnData = true;
    }
  };
  split(*Turn.condition(), BO_LAnd, Tests);
  for (const Expr *Each : Tests)
    Add(Each, false);
  for (const Stmt *Each : Turn.jumps())
    if (isa<ReturnStmt>(Each) ||
        (isa<BreakStmt>(Each) && llvm::none_of(Turn.guardsOf(*Each), [](const Guard &Around) {
           return isa<SwitchStmt>(Around.Control);
         })))
      Add(soleTestOf(*Each), true);
  // Without a bound, nothing tells how far the data goes.
  if (llvm::all_of(Exits, [&](const Exit &Each) {
        Assumptions Unused;
        return Turn.isInvariant(*Each.Condition, Unused);
      }))
    Exits.clear();
}

bool Lookahead::areInStep(const Stmt &First, const Stmt &Second) const {
  return llvm::all_of(Steppers, [&](const Stepper &Each) {
    return Turn.precedes(*Each.Step, First) == Turn.precedes(*Each.Step, Second);
  });
}

std::optional<unsigned> Lookahead::roundsFor(const Stmt &Part, const Stmt &User,
                                             Assumptions &Needed) const {
  for (const Fetch &Each : Fetches)
    if (llvm::any_of(Each.Uses, [&](auto *Use) { return Use->Node == &Part && !Use->writes(); }))
      return Each.Round + 1;
  if (Assumptions Added; Turn.isInvariant(Part, Added)) {
    Needed.add(Added);
    return 0;
  }
  if (const auto *Mention = dyn_cast<DeclRefExpr>(&Part)) {
    if (const Expr *Definition = Turn.definitionOf(*Mention))
      return roundsFor(*Definition, User, Needed);
    const auto Moving = std::ranges::find(Steppers, variableOf(*Mention), &Stepper::Variable);
    return Moving != Steppers.end() &&
                   Turn.precedes(*Moving->Step, Part) == Turn.precedes(*Moving->Step, User)
               ? std::optional(0U)
               : std::nullopt;
  }
  const auto LoadsHere = [&](const MemoryAccess &Each) {
    return (Each.Via ? Each.Via : Each.Node) == &Part && Each.At.In != MemorySpace::Constant;
  };
  if (!Turn.isPure(Part, Needed) || llvm::any_of(Turn.effects().Accesses, LoadsHere))
    return std::nullopt;
  unsigned Most = 0;
  for (const Stmt *Inner : partsOf(Part)) {
    const std::optional<unsigned> Rounds = roundsFor(*Inner, User, Needed);
    if (!Rounds)
      return std::nullopt;
    Most = std::max(Most, *Rounds);
  }
  return Most;
}

std::optional<std::vector<Guard>> Lookahead::guardsOf(const Expr &Load) const {
  std::vector<Guard> Guards;
  for (const Stmt *Jump : Turn.jumps())
    if (isa<ContinueStmt>(Jump) && Turn.precedes(*Jump, Load))
      Guards.push_back({Jump, soleTestOf(*Jump), false});
  // The earlier parts of the loop's condition are exits.
  const auto Test = llvm::find_if(Tests, [&](const Expr *Each) { return contains(*Each, Load); });
  for (const Guard &Each : Turn.guardsOf(Load))
    if (Test == Tests.end() || contains(**Test, *Each.Control))
      Guards.push_back(Each);
  if (llvm::is_contained(llvm::map_range(Guards, std::mem_fn(&Guard::Condition)), nullptr))
    return std::nullopt;
  return Guards;
}

std::optional<std::pair<Polynomial, Polynomial>>
Lookahead::courseOf(const MemoryAccess &Access) const {
  if (!Access.At.OffsetBytes)
    return std::nullopt;
  Polynomial Offset = *Access.At.OffsetBytes;
  for (const auto &[Factors, Coefficient] : Offset.terms())
    for (const Symbol &Each : Factors)
      if (Each.IsLoaded && (!Each.Node || contains(Turn.loop(), *Each.Node)))
        return std::nullopt;
  std::vector<const VarDecl *> Changing = declaredIn(Turn.loop());
  llvm::append_range(Changing, Turn.effects().Written);
  for (const VarDecl *Each : Changing)
    if (Offset.uses(Symbol::of(*Each)) &&
        std::ranges::count(Steppers, Each, &Stepper::Variable) == 0)
      return std::nullopt;
  Polynomial Move;
  for (const Stepper &Each : Steppers) {
    const std::optional<Polynomial> Stride =
        Access.At.OffsetBytes->strideOf(Symbol::of(*Each.Variable));
    if (!Stride || llvm::any_of(Steppers, [&](const Stepper &Other) {
          return Stride->uses(Symbol::of(*Other.Variable));
        }))
      return std::nullopt;
    Move = Move + *Stride * Each.Stride;
    if (Turn.precedes(*Each.Step, Turn.momentOf(Access)))
      Offset = Offset + *Stride * Each.Stride;
  }
  return std::pair(Offset, Move);
}

const Stepper *Lookahead::pointerOf(const MemoryAccess &Access) const {
  const auto *One = dyn_cast<UnaryOperator>(Access.Node);
  const auto *Element = dyn_cast<ArraySubscriptExpr>(Access.Node);
  Assumptions Needed;
  if (Access.Via ||
      (!One && !(Element && Turn.isInvariant(*Element->getIdx(), Needed) && Needed.empty())))
    return nullptr;
  const VarDecl *Pointer = variableOf(One ? *One->getSubExpr() : *Element->getBase());
  const auto Found = std::ranges::find(Steppers, Pointer, &Stepper::Variable);
  return Found == Steppers.end() ? nullptr : &*Found;
}

/// True if Store, in this turn before Load or in an earlier one, never writes what Load reads.
bool Lookahead::canPass(const MemoryAccess &Load, const MemoryAccess &Store,
                        Assumptions &Needed) const {
  if (Turn.memory().areApart(Store, Load, Needed))
    return true;
  if (Store.At.Name != Load.At.Name || !Store.At.Root)
    return false;
  const bool LoadsFirst = Turn.precedes(*Load.Node, Turn.momentOf(Store));
  const std::string Moves = "each turn reaches a new element of " + bufferNameOf(Load);
  if (const Stepper *Pointer = pointerOf(Load)) {
    if (Pointer->Stride.constant().value_or(0) == 0)
      Needed.add(Moves);
    return LoadsFirst && areWrittenAlike(Kernel, *Load.Node, *Store.Node) &&
           areInStep(*Load.Node, Turn.momentOf(Store));
  }
  const auto Loaded = courseOf(Load);
  const auto Stored = courseOf(Store);
  if (!Loaded || !Stored || Loaded->second != Stored->second || Loaded->second == 0)
    return false;
  const Polynomial Gap = Stored->first - Loaded->first;
  const Polynomial &Move = Loaded->second;
  if (Gap.constant() && Move.constant()) {
    for (int64_t Back = LoadsFirst ? 1 : 0; Back < MostTurns; ++Back)
      if (const int64_t Apart = *Gap.constant() - Back * *Move.constant();
          Apart < bytesOf(Kernel, Load) && -Apart < bytesOf(Kernel, Store))
        return false;
    return true;
  }
  // A loop whose own step is zero would never end. An index's stride, such as a width, may be.
  if (llvm::none_of(Steppers, [&](const Stepper &Each) {
        return Move == Each.Stride * bytesOf(Kernel, Load) && Each.Step == Turn.increment();
      }))
    Needed.add(Moves);
  return bytesOf(Kernel, Load) == bytesOf(Kernel, Store) &&
         ((Gap == 0 && LoadsFirst) || Gap + Move == 0);
}

void Lookahead::addFetch(const MemoryAccess &Load) {
  const Expr &Node = *Load.Node;
  const auto *Update = dyn_cast<CompoundAssignOperator>(&Turn.momentOf(Load));
  const bool IsUpdate = Update && !Update->getOperatorLoc().isMacroID();
  const auto *Call = dyn_cast<CallExpr>(&Node);
  const auto *Declaration = dyn_cast<DeclStmt>(&Kernel.statementOf(Node));
  const auto IsReference = [](const VarDecl *Each) { return Each->getType()->isReferenceType(); };
  if ((Load.writes() && !IsUpdate) || Load.isVolatile() ||
      (Call && calleeName(*Call) != "__ldg" && !viewIndexedBy(*Call)) ||
      !Turn.memory().liesIn(Load, MemorySpace::Global) || bytesOf(Kernel, Load) > WidestBytes ||
      !Load.Type.isTrivialType(Kernel.context()) || Node.refersToBitField() ||
      (Declaration && llvm::any_of(declaredIn(*Declaration), IsReference)) ||
      !findSpan(Kernel.survey(), Node.getSourceRange()))
    return;
  const std::optional<std::vector<Guard>> Guards = guardsOf(Node);
  Assumptions Needed;
  std::vector<const Stmt *> Inputs = partsOf(Node);
  if (!Guards || llvm::all_of(Inputs, [&](auto *Each) { return Turn.isInvariant(*Each, Needed); }))
    return;
  llvm::append_range(Inputs, llvm::map_range(*Guards, std::mem_fn(&Guard::Condition)));
  Fetch Made{{&Load}, *Guards};
  for (const Stmt *Each : Inputs)
    Made.Round = std::max(Made.Round, roundsFor(*Each, Node, Needed).value_or(MostRounds));
  // An index that is loaded in vain may hold anything.
  if (Made.Round >= MostRounds || (EndsOnData && Made.Round > 0))
    return;
  const Effects &Done = Turn.effects();
  if ((!Done.Barriers.empty() || !Done.WarpOperations.empty()) &&
      !Turn.memory().isReadOnly(Load, Needed))
    return;
  for (const MemoryAccess &Each : Done.Accesses)
    if (Each.writes() && !canPass(Load, Each, Needed))
      return;
  if (EndsOnData)
    Needed.add(bufferNameOf(Load) + " can be read up to the loop's bound, also if it ends sooner");
  Assumed.add(Needed);
  for (Fetch &Earlier : Fetches)
    if (areWrittenAlike(Kernel, Earlier.node(), Node) && areInStep(Earlier.node(), Node) &&
        std::ranges::mismatch(Earlier.Guards, *Guards).in1 == Earlier.Guards.end())
      return Earlier.Uses.push_back(&Load);
  Fetches.push_back(std::move(Made));
}

} // namespace gpuopt::transform::serial
