#include "clang_plugin/transforms/reductions/Lockstep.h"

#include "clang_plugin/transforms/kit/Effects.h"
#include "clang_plugin/transforms/reductions/Collectives.h"

namespace gpuopt::transform {
namespace {

/// A tree over the largest block takes about a tenth of this.
constexpr unsigned MostSteps = 1000;

std::string recordNameOf(const Expr &Value) {
  const CXXRecordDecl *Record = Value.getType()->getAsCXXRecordDecl();
  return Record ? Record->getNameAsString() : "";
}

std::optional<int64_t> arithmetic(BinaryOperatorKind Kind, int64_t Left, int64_t Right) {
  const auto Wide = static_cast<uint64_t>(Left);
  switch (Kind) {
  case BO_Add:
    return Wide + Right;
  case BO_Sub:
    return Wide - Right;
  case BO_Mul:
    return Wide * Right;
  case BO_Div:
    return Right > 0 ? Left / Right : 0;
  case BO_Rem:
    return Right > 0 ? Left % Right : 0;
  case BO_Shl:
    return Wide << (Right & 63);
  case BO_Shr:
    return Left >> (Right & 63);
  case BO_And:
    return Left & Right;
  case BO_Or:
    return Left | Right;
  case BO_Xor:
    return Left ^ Right;
  case BO_LAnd:
    return Left != 0 && Right != 0;
  case BO_LOr:
    return Left != 0 || Right != 0;
  case BO_LT:
    return Left < Right;
  case BO_LE:
    return Left <= Right;
  case BO_GT:
    return Left > Right;
  case BO_GE:
    return Left >= Right;
  case BO_EQ:
    return Left == Right;
  case BO_NE:
    return Left != Right;
  default:
    return std::nullopt;
  }
}

void wrapTo(const ASTContext &Context, QualType Type, Lockstep::Numbers &All) {
  const unsigned Bits = Context.getIntWidth(Type);
  const bool IsFlag = Type->isBooleanType(), IsSigned = Type->isSignedIntegerType();
  for (int64_t &Each : All)
    Each = IsFlag     ? Each != 0
           : IsSigned ? llvm::SignExtend64(Each, Bits)
                      : Each & llvm::maskTrailingOnes<uint64_t>(Bits);
}

} // namespace

const VarDecl *sharedArrayOf(const KernelCode &Kernel, const VarDecl &Variable) {
  const QualType Type = Variable.getType();
  if ((!Type->isArrayType() && !Type->isPointerType()) ||
      !canShuffle(Type->isArrayType() ? Type->getAsArrayTypeUnsafe()->getElementType()
                                      : Type->getPointeeType()))
    return nullptr;
  if (Type->isArrayType())
    return Variable.hasAttr<CUDASharedAttr>() ? &Variable : nullptr;
  const Expr *Value = Kernel.soleValueOf(Variable);
  if (!Value || !Variable.hasInit())
    return nullptr;
  if (const VarDecl *Other = variableOf(*Value); Other && Other != &Variable)
    return sharedArrayOf(Kernel, *Other);
  const auto IsDynamic = [](const VarDecl *Each) {
    return Each->hasAttr<CUDASharedAttr>() && Each->hasExternalStorage();
  };
  const Effects Done = effectsOf(Kernel, *Value);
  return llvm::any_of(Done.Read, IsDynamic) && !Done.Builtins.contains({Builtin::ThreadIdx, 0})
             ? &Variable
             : nullptr;
}

bool isBarrier(const Stmt &Statement) {
  const auto *Value = dyn_cast<Expr>(&Statement);
  const auto *Call = Value ? dyn_cast<CallExpr>(&bare(*Value)) : nullptr;
  if (!Call)
    return false;
  const CallFrame Frame = frameOf(*Call, nullptr);
  const Expr *Group = Frame.Object ? Frame.Object : Call->getNumArgs() ? Call->getArg(0) : nullptr;
  return llvm::is_contained({"__syncthreads", "__syncwarp"}, calleeName(*Call)) ||
         (calleeName(*Call) == "sync" && Group && recordNameOf(bare(*Group)) == "thread_block");
}

Lockstep::Lockstep(const KernelCode &Kernel, const Dim3 &Block)
    : Kernel(Kernel), Block(Block), Threads(volume(Block)) {}

void Lockstep::mirror(const VarDecl &Variable, const VarDecl &Array) {
  Variables[&Variable] = elementsOf(Array);
}

bool Lockstep::run(const Stmt &Statement) {
  try {
    execute(Statement, Mask(Threads, true));
    return true;
  } catch (Unknown) {
    return false;
  }
}

std::vector<std::pair<const VarDecl *, FoldKind>> Lockstep::reducedArrays() const {
  std::vector<std::pair<const VarDecl *, FoldKind>> All;
  for (const VarDecl *Array : Written) {
    const Partial &Root = Arrays.at(Array).front();
    if (Root.Array != Array || Root.Leaves.count() != Threads || !Kinds.contains(Array))
      return {};
    All.emplace_back(Array, Kinds.at(Array));
  }
  return All;
}

const VarDecl *Lockstep::resultIn(const VarDecl &Variable) const {
  const auto Found = Variables.find(&Variable);
  return Found != Variables.end() && Found->second.front().Leaves.count() == Threads
             ? Found->second.front().Array
             : nullptr;
}

std::optional<Lockstep::Numbers> Lockstep::numbersOf(const Expr &Value) const {
  try {
    return count(Value);
  } catch (Unknown) {
    return std::nullopt;
  }
}

Lockstep::Mask Lockstep::threadsAt(const Stmt &Place) const {
  Mask Active(Threads, true);
  const Stmt *Inner = &Place;
  for (const Stmt *Outer = nullptr; (Outer = Kernel.parentOf(*Inner)); Inner = Outer)
    if (const auto *If = dyn_cast<IfStmt>(Outer); If && If->getThen() == Inner)
      for (const Expr *Each : conjunctsOf(*If->getCond()))
        if (numbersOf(*Each))
          Active = where(*Each, Active);
  return Active;
}

bool Lockstep::isForFirstThread(const Stmt &Place) const {
  const Mask Active = threadsAt(Place);
  return Active.front() && llvm::count(Active, true) == 1;
}

Lockstep::Numbers Lockstep::count(const Expr &Value) const {
  if (!Value.getType()->isIntegerType())
    throw Unknown();
  if (const std::optional<int64_t> Constant = constantOf(Value, Kernel.context()))
    return Numbers(Threads, *Constant);
  Numbers All = countOperation(*Value.IgnoreParens());
  wrapTo(Kernel.context(), Value.getType(), All);
  return All;
}

Lockstep::Numbers Lockstep::countOperation(const Expr &Node) const {
  if (const auto *Cast = dyn_cast<CastExpr>(&Node))
    return count(*Cast->getSubExpr());
  Numbers All(Threads);
  const std::optional<Builtin> Register = builtinOf(Node);
  if (Register && Register->Kind == Builtin::BlockDim)
    return Numbers(Threads, Block[Register->Axis]);
  if (Register && Register->Kind == Builtin::ThreadIdx) {
    const std::array<size_t, 3> Below{1, Block[0], size_t{Block[0]} * Block[1]};
    for (size_t Thread = 0; Thread < Threads; ++Thread)
      All[Thread] = Thread / Below[Register->Axis] % Block[Register->Axis];
    return All;
  }
  if (const VarDecl *Variable = variableOf(Node)) {
    if (const auto Known = Counters.find(Variable); Known != Counters.end())
      return Known->second;
    // Its value is from before the statements that are run.
    if (const Expr *Sole = Kernel.soleValueOf(*Variable); Sole && !mentions(*Sole, *Variable))
      return Lockstep(Kernel, Block).count(*Sole);
  }
  if (const auto *One = dyn_cast<UnaryOperator>(&Node); One && One->getOpcode() == UO_LNot) {
    llvm::transform(count(*One->getSubExpr()), All.begin(), std::logical_not());
    return All;
  }
  const auto *Both = dyn_cast<BinaryOperator>(&Node);
  if (!Both || !arithmetic(Both->getOpcode(), 0, 0))
    throw Unknown();
  std::ranges::transform(
      count(*Both->getLHS()), count(*Both->getRHS()), All.begin(),
      [&](int64_t Left, int64_t Right) { return *arithmetic(Both->getOpcode(), Left, Right); });
  return All;
}

Lockstep::Mask Lockstep::where(const Expr &Condition, Mask Active, bool Holds) const {
  const Numbers Results = count(Condition);
  for (size_t Thread = 0; Thread < Threads; ++Thread)
    Active[Thread] = Active[Thread] && (Results[Thread] != 0) == Holds;
  return Active;
}

const VarDecl *Lockstep::arrayOf(const Expr &Pointer) const {
  const VarDecl *Variable = variableOf(*Pointer.IgnoreParenCasts());
  if (!Variable)
    return nullptr;
  const auto Bound = Pointers.find(Variable);
  return Bound != Pointers.end() ? Bound->second : sharedArrayOf(Kernel, *Variable);
}

bool Lockstep::isData(const Expr &Value) const {
  return llvm::any_of(allIn<DeclRefExpr>(Value), [&](const DeclRefExpr *Mention) {
    return arrayOf(*Mention) || Variables.contains(variableOf(*Mention));
  });
}

Lockstep::Partials &Lockstep::elementsOf(const VarDecl &Array) {
  Partials &Elements = Arrays[&Array];
  for (size_t Leaf = Elements.size(); Leaf < Threads; ++Leaf)
    Elements.emplace_back(&Array).Leaves.set(Leaf);
  return Elements;
}

Lockstep::Partials Lockstep::load(const Expr &Value, const Mask &Active) {
  const Expr &Node = bare(Value);
  if (const auto Known = Variables.find(variableOf(Node)); Known != Variables.end())
    return Known->second;
  if (const std::optional<Combination> Step = combinationOf(Kernel, Node))
    return combine(Step->Kind, *Step->Left, *Step->Right, Active);
  if (const auto *Setting = dyn_cast<BinaryOperator>(&Node); Setting && Setting->isAssignmentOp()) {
    const std::optional<FoldKind> Kind = foldKindOf(Setting->getOpcode());
    if (!Kind && Setting->getOpcode() != BO_Assign)
      throw Unknown();
    Partials Values = Kind ? combine(*Kind, *Setting->getLHS(), *Setting->getRHS(), Active)
                           : load(*Setting->getRHS(), Active);
    store(*Setting->getLHS(), Values, Active);
    return Values;
  }
  const auto *Element = dyn_cast<ArraySubscriptExpr>(&Node);
  const VarDecl *Array = Element ? arrayOf(*Element->getBase()) : nullptr;
  if (!Array)
    throw Unknown();
  const Partials &Elements = elementsOf(*Array);
  const Numbers Indices = count(*Element->getIdx());
  Partials Values(Threads);
  for (size_t Thread = 0; Thread < Threads; ++Thread)
    if (Active[Thread] && static_cast<size_t>(Indices[Thread]) < Threads)
      Values[Thread] = Elements[Indices[Thread]];
  return Values;
}

Lockstep::Partials Lockstep::combine(FoldKind Kind, const Expr &Left, const Expr &Right,
                                     const Mask &Active) {
  Partials Values = load(Left, Active);
  const Partials Others = load(Right, Active);
  for (size_t Thread = 0; Thread < Threads; ++Thread) {
    Partial &Own = Values[Thread];
    if (!Active[Thread] || !Own.Array)
      continue;
    if (Kinds.try_emplace(Own.Array, Kind).first->second != Kind)
      throw Unknown();
    if (Own.Array == Others[Thread].Array && (Own.Leaves & Others[Thread].Leaves).none())
      Own.Leaves |= Others[Thread].Leaves;
    else
      Own = {};
  }
  return Values;
}

void Lockstep::store(const Expr &Target, const Partials &Values, const Mask &Active) {
  const auto *Element = dyn_cast<ArraySubscriptExpr>(&bare(Target));
  const VarDecl *Array = Element ? arrayOf(*Element->getBase()) : nullptr;
  const VarDecl *Variable = variableOf(Target);
  if (!Array && !(Variable && Variable->hasLocalStorage() && canShuffle(Variable->getType())))
    throw Unknown();
  Partials &Places = Array ? elementsOf(*Array) : Variables[Variable];
  Places.resize(Threads);
  const Numbers Indices = Array ? count(*Element->getIdx()) : Numbers();
  if (Array && !llvm::is_contained(Written, Array))
    Written.push_back(Array);
  for (size_t Thread = 0; Thread < Threads; ++Thread)
    if (const size_t Place = Array ? Indices[Thread] : Thread; Active[Thread] && Place < Threads)
      Places[Place] = Values[Thread];
}

void Lockstep::bind(const VarDecl &Variable, const Expr &Value, const Mask &Active) {
  if (Variable.getType()->isPointerType() && arrayOf(Value) && !Kernel.isChanged(Variable))
    Pointers[&Variable] = arrayOf(Value);
  else if (!canShuffle(Variable.getType()))
    throw Unknown();
  else if (isData(Value))
    Variables[&Variable] = load(Value, Active);
  else
    Counters[&Variable] = count(Value);
}

void Lockstep::change(const Expr &Change, const Mask &Active) {
  if (isData(Change)) {
    load(Change, Active);
    return;
  }
  const auto *Setting = dyn_cast<BinaryOperator>(&Change);
  const auto *One = dyn_cast<UnaryOperator>(&Change);
  const Expr *Target = Setting && Setting->isAssignmentOp()   ? Setting->getLHS()
                       : One && One->isIncrementDecrementOp() ? One->getSubExpr()
                                                              : nullptr;
  const VarDecl *Counter = Target ? variableOf(*Target) : nullptr;
  if (!Counter || !Counter->hasLocalStorage() || !Counter->getType()->isIntegerType())
    throw Unknown();
  Numbers New = One ? Numbers(Threads, One->isIncrementOp() ? 1 : -1) : count(*Setting->getRHS());
  if (One || Setting->isCompoundAssignmentOp()) {
    const BinaryOperatorKind Kind =
        One ? BO_Add : BinaryOperator::getOpForCompoundAssignment(Setting->getOpcode());
    std::ranges::transform(count(*Target), New, New.begin(), [&](int64_t Left, int64_t Right) {
      return *arithmetic(Kind, Left, Right);
    });
  }
  wrapTo(Kernel.context(), Counter->getType(), New);
  Numbers &Own = Counters.try_emplace(Counter, Threads).first->second;
  for (size_t Thread = 0; Thread < Threads; ++Thread)
    if (Active[Thread])
      Own[Thread] = New[Thread];
}

void Lockstep::repeat(const Expr *Condition, const Stmt &Body, const Expr *Step, Mask Active) {
  if (!Condition)
    throw Unknown();
  while (llvm::is_contained(Active = where(*Condition, Active), true)) {
    execute(Body, Active);
    if (Step)
      execute(*Step, Active);
  }
}

void Lockstep::execute(const Stmt &Code, const Mask &Active) {
  if (++Steps > MostSteps)
    throw Unknown();
  const auto *Value = dyn_cast<Expr>(&Code);
  const auto *Call = Value ? dyn_cast<CallExpr>(&bare(*Value)) : nullptr;
  if (isBarrier(Code))
    return;
  if (isa<CompoundStmt, AttributedStmt, NullStmt>(Code)) {
    for (const Stmt *Part : partsOf(Code))
      execute(*Part, Active);
  } else if (const auto *Group = dyn_cast<DeclStmt>(&Code)) {
    for (const Decl *Declared : Group->decls())
      if (const auto *Variable = dyn_cast<VarDecl>(Declared); Variable && Variable->hasInit())
        bind(*Variable, *Variable->getInit(), Active);
  } else if (const auto *If = dyn_cast<IfStmt>(&Code); If && !If->getInit()) {
    if (const std::optional<Selection> Choice = selectionOf(Kernel, *If);
        Choice && Choice->Companions.empty() && isData(*Choice->Setting)) {
      Mask Guarded = Active;
      for (const Expr *Guard : Choice->Guards)
        Guarded = where(*Guard, Guarded);
      const Expr &Target = *Choice->Setting->getLHS();
      return store(Target, combine(Choice->Kind, Target, *Choice->Setting->getRHS(), Guarded),
                   Guarded);
    }
    const Mask Others = where(*If->getCond(), Active, false);
    execute(*If->getThen(), where(*If->getCond(), Active));
    if (If->getElse())
      execute(*If->getElse(), Others);
  } else if (const auto *For = dyn_cast<ForStmt>(&Code)) {
    if (For->getInit())
      execute(*For->getInit(), Active);
    repeat(For->getCond(), *For->getBody(), For->getInc(), Active);
  } else if (const auto *While = dyn_cast<WhileStmt>(&Code)) {
    repeat(While->getCond(), *While->getBody(), nullptr, Active);
  } else if (const CallFrame Frame = Call ? frameOf(*Call, nullptr) : CallFrame{};
             llvm::is_contained(Kernel.functions(), Frame.Callee)) {
    for (const auto &[Input, Given] : llvm::zip(Frame.Callee->parameters(), Frame.Arguments))
      bind(*Input, *Given, Active);
    execute(*Frame.Callee->getBody(), Active);
  } else if (Value) {
    change(bare(*Value), Active);
  } else {
    throw Unknown();
  }
}

} // namespace gpuopt::transform
