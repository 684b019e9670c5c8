#include "clang_plugin/transforms/tiling/TilePlan.h"

#include "clang_plugin/transforms/kit/Aliases.h"
#include "clang_plugin/transforms/serial/MovedPointers.h"

namespace gpuopt::transform::tiling {
namespace {

bool isSame(const MemoryAccess &First, const MemoryAccess &Second) {
  return First.At.Name == Second.At.Name && First.At.Root == Second.At.Root &&
         First.At.OffsetBytes && First.At.OffsetBytes == Second.At.OffsetBytes &&
         First.Type.getCanonicalType().getUnqualifiedType() ==
             Second.Type.getCanonicalType().getUnqualifiedType();
}

bool isPlainData(QualType Type, const ASTContext &Context) {
  const CXXRecordDecl *Record = Type->getBaseElementTypeUnsafe()->getAsCXXRecordDecl();
  return Type.isTriviallyCopyableType(Context) &&
         (!Record || Record->hasTrivialDefaultConstructor());
}

/// What must hold for a turn of Body to reach Site. Absent if it is more than a list of guards.
std::optional<Steps> conditionsOf(const KernelCode &Kernel, const Stmt &Site, const Stmt &Body) {
  Steps All;
  const auto Prepend = [&](const Expr &Condition, bool Negated) {
    const Steps More = guardsOf(Condition, Negated);
    All.insert(All.begin(), More.begin(), More.end());
  };
  for (const Stmt *Inner = &Site; Inner != &Body; Inner = Kernel.parentOf(*Inner)) {
    const Stmt &Outer = *Kernel.parentOf(*Inner);
    const auto *Both = dyn_cast<BinaryOperator>(&Outer);
    if (isLoop(Outer) || isa<SwitchStmt>(Outer))
      return std::nullopt;
    if (const auto *If = dyn_cast<IfStmt>(&Outer); If && Inner != If->getCond())
      Prepend(*If->getCond(), Inner == If->getElse());
    if (const auto *Choice = dyn_cast<ConditionalOperator>(&Outer);
        Choice && Inner != Choice->getCond())
      Prepend(*Choice->getCond(), Inner == Choice->getFalseExpr());
    if (Both && Both->isLogicalOp() && Inner == Both->getRHS())
      Prepend(*Both->getLHS(), Both->getOpcode() == BO_LOr);
    if (!isa<CompoundStmt>(Outer))
      continue;
    const std::vector<const Stmt *> Siblings = statementsOf(Outer);
    for (auto Each = llvm::find(Siblings, Inner); Each != Siblings.begin();) {
      if (effectsOf(Kernel, **--Each).Jumps.empty())
        continue;
      const auto *If = dyn_cast<IfStmt>(*Each);
      if (!If || If->getElse() || !isa<ContinueStmt>(statementsOf(*If->getThen()).back()))
        return std::nullopt;
      Prepend(*If->getCond(), true);
    }
  }
  return All;
}

/// True for a guard such as `j != i`, which keeps an output from only one of the turns.
bool skipsOneTurn(const Step &Guard) {
  const auto *Test = dyn_cast<BinaryOperator>(&bare(*cast<Expr>(Guard.Code)));
  return Test && Test->getOpcode() == (Guard.IsNegated ? BO_EQ : BO_NE) &&
         variableOf(*Test->getLHS()) && variableOf(*Test->getRHS());
}

} // namespace

TilePlan::TilePlan(const KernelCode &Kernel, const CountedLoop &Loop, const ForStmt &Nest)
    : Kernel(Kernel), Loop(Loop), Nest(Nest), Flat(Kernel, &Nest), Points(Kernel, Flat, &Nest),
      HasSeparateGuards(!Points.Number) {
  const Stmt &Body = *Loop.Loop->getBody();
  Effects Done = effectsOf(Kernel, Body);
  serial::anchorMovedPointers(Kernel, Nest, Done.Accesses);
  for (const Step &Each : Flat.Before)
    if (Each.Kind == Step::Move &&
        known().variationOf(*cast<BinaryOperator>(Each.Code)->getRHS()) != 0)
      throw Refusal("line " + std::to_string(Kernel.lineOf(*Each.Code)) +
                    " moves a pointer by another amount for each output");
  if (Loop.stride(Kernel) != 1 || (Loop.Test != BO_LT && Loop.Test != BO_LE) ||
      Kernel.context().getTypeSize(Loop.Counter->getType()) < 32)
    throw Refusal("the loop does not count up by one");
  if (known().variationOf(*Loop.Start) != 0 || known().variationOf(*Loop.Bound) != 0)
    throw Refusal("the threads of a block may run different turns of the loop");
  if (!Done.Returns.empty() || llvm::any_of(Done.Jumps, llvm::IsaPred<BreakStmt>))
    throw Refusal("a thread may leave the loop early");
  if (!isOnlyACounter(Kernel, *Loop.Counter))
    throw Refusal(Loop.Counter->getNameAsString() + " is used outside its loop");

  readNest();
  Points.Known.give(*Loop.Counter, WithTurn);
  for (const DeclStmt *Group : allIn<DeclStmt>(Body))
    for (const VarDecl *Each : declaredIn(*Group)) {
      const Step Declaration{Step::Declare, Group, Each, Each->getInit()};
      Points.Known.learn(Declaration);
      if (known().variationOf(*Each))
        Inner.push_back(Declaration);
    }
  for (const Step &Each : Flat.Before)
    if (Each.Kind == Step::Guard) {
      const std::optional<unsigned> Varies = known().variationOf(Each);
      HasPureGuards &= Varies.has_value();
      HasSeparateGuards &= Varies && *Varies != (WithColumn | WithRow);
    }

  findSums(Done);
  for (const MemoryAccess &Each : Done.Accesses)
    addTile(Each);
  // A load that the loop only may make can use the tile of one that it always makes.
  const Nodes Tiled = sites();
  for (const MemoryAccess &Each : Done.Accesses) {
    if (Each.At.In != MemorySpace::Global || Tiled.contains(Each.Node))
      continue;
    const auto Same = llvm::find_if(Tiles, [&](const Tile &Known) {
      return !Each.Via && isSame(Known.First, Each) && Known.Conditions.empty();
    });
    if (Same != Tiles.end())
      Same->Sites.push_back(Each.Node);
    else
      ++UntiledLoads;
  }
  findState();
  IsHarmless = isHarmless(Done);
  assumeDisjoint(Done);
}

void TilePlan::readNest() {
  for (const Stmt *Outer = &Nest; Outer != Loop.Loop;) {
    const std::optional<CountedLoop> Head = countedLoopOf(Kernel, *Outer);
    const auto IsUniform = [&](const Expr *Part) {
      return !Part || known().variationOf(*Part) == 0;
    };
    const auto Refuse = [&] {
      throw Refusal(fmt::format("the threads of a block cannot run the loop on line {} in step",
                                Kernel.lineOf(*Outer)));
    };
    if (!Head || !IsUniform(Head->Start) || !IsUniform(Head->Bound) || !IsUniform(Head->Step) ||
        !isOnlyACounter(Kernel, *Head->Counter))
      Refuse();
    Points.Known.give(*Head->Counter, WithTurn);
    const std::vector<const Stmt *> All = statementsOf(*Head->Loop->getBody());
    for (const Stmt *Each : llvm::drop_end(All)) {
      if (!isa<DeclStmt>(Each) || declaredIn(*Each).empty())
        Refuse();
      for (const VarDecl *Variable : declaredIn(*Each)) {
        Points.Known.learn(
            Inner.emplace_back(Step{Step::Declare, Each, Variable, Variable->getInit()}));
        if (!known().variationOf(*Variable))
          Refuse();
      }
    }
    if (!isa<ForStmt>(withoutPragma(*All.back())))
      Refuse();
    Around.push_back(*Head);
    Outer = &withoutPragma(*All.back());
  }
}

Nodes TilePlan::sites() const {
  Nodes All;
  for (const Tile &Each : Tiles)
    All.insert(Each.Sites.begin(), Each.Sites.end());
  for (const Element &Each : Sums)
    All.insert(Each.Sites.begin(), Each.Sites.end());
  return All;
}

void TilePlan::findSums(const Effects &Done) {
  const Stmt &Body = *Loop.Loop->getBody();
  for (const MemoryAccess &Store : Done.Accesses) {
    if (!Store.writes() || Store.At.In != MemorySpace::Global || !Store.At.Root || Store.Via ||
        sites().contains(Store.Node) || !isPlainData(Store.Type, Kernel.context()))
      continue;
    Variables Needed;
    known().addNeeds(*Store.Node, Needed);
    const bool IsFixed = effectsOf(Kernel, *Store.Node).Accesses.size() == 1 &&
                         llvm::all_of(Needed, [&](const VarDecl *Each) {
                           const DeclStmt *Declared = Kernel.declarationOf(*Each);
                           return (known().variationOf(*Each).value_or(WithTurn) & WithTurn) == 0 &&
                                  !(Declared && contains(Nest, *Declared));
                         });
    const std::optional<Steps> Conditions = conditionsOf(Kernel, *Store.Node, Body);
    Element Sum{Store};
    bool IsAlone = IsFixed && Conditions && llvm::all_of(*Conditions, skipsOneTurn);
    for (const MemoryAccess &Each : Done.Accesses) {
      if (Each.At.Root && Each.At.Name != Store.At.Name)
        continue;
      IsAlone &= isSame(Each, Store) && !Each.Via && !isa<CallExpr>(Each.Node);
      Sum.Sites.push_back(Each.Node);
    }
    if (IsAlone)
      Sums.push_back(std::move(Sum));
  }
}

void TilePlan::addTile(const MemoryAccess &Load) {
  if (Load.writes() || Load.At.In != MemorySpace::Global || Load.Via || !Load.At.OffsetBytes ||
      !isPlainData(Load.Type, Kernel.context()) ||
      !findSpan(Kernel.survey(), Load.Node->getSourceRange()))
    return;
  // A call other than __ldg and its like may return anything, of any part of what it is given.
  if (const auto *Call = dyn_cast<CallExpr>(Load.Node);
      Call && !Call->isGLValue() && !StringRef(calleeName(*Call)).starts_with("__ld"))
    return;
  const unsigned Varies = known().variationOf(*Load.Node, 1).value_or(0);
  const std::optional<Steps> Conditions = conditionsOf(Kernel, *Load.Node, *Loop.Loop->getBody());
  if ((Varies & WithTurn) == 0 || Varies == (WithTurn | WithColumn | WithRow) || !Conditions)
    return;
  Tile Made{{Load, {Load.Node}}};
  if (Varies != WithTurn)
    Made.Axis = (Varies & WithColumn) != 0 ? 0 : 1;
  Made.IsContiguousInTurns = isContiguous(Kernel, Load, Symbol::of(*Loop.Counter));
  if (Made.Axis && Points.walks(Load, *Made.Axis))
    Made.IsContiguousInTurns = false;
  // With one coordinate, no other output reads it. A tile then only serves to coalesce it.
  if (Made.Axis && Points.Axes.size() == 1 && !Made.IsContiguousInTurns)
    return;
  bool IsSkipped = false;
  for (const Step &Each : *Conditions) {
    const std::optional<unsigned> Own = known().variationOf(Each);
    if (Own && (*Own & ~Varies) == 0)
      Made.Conditions.push_back(Each);
    else if (Own && skipsOneTurn(Each))
      IsSkipped = true;
    else
      return;
  }
  if (IsSkipped)
    Assumptions.push_back(Load.At.Name + " may also be read in the turn that an output skips");
  const auto Same = llvm::find_if(Tiles, [&](const Tile &Known) {
    return isSame(Known.First, Load) &&
           (Known.Conditions.empty() ||
            std::ranges::equal(Known.Conditions, Made.Conditions, [](auto &One, auto &Other) {
              return One.Code == Other.Code && One.IsNegated == Other.IsNegated;
            }));
  });
  if (Same == Tiles.end())
    Tiles.push_back(std::move(Made));
  else
    Same->Sites.push_back(Load.Node);
}

void TilePlan::findState() {
  const auto IsMentioned = [](const Steps &List, const VarDecl &Variable) {
    return llvm::any_of(List, [&](const Step &Each) {
      return Each.Kind != Step::Loop && mentions(*Each.Code, Variable);
    });
  };
  for (const Step &Each : Flat.Before) {
    if (Each.Kind != Step::Declare || !Each.Variable || known().variationOf(*Each.Variable) ||
        isOnlyACounter(Kernel, *Each.Variable))
      continue;
    const VarDecl &Variable = *Each.Variable;
    const bool Escapes = llvm::any_of(Kernel.mentionsOf(Variable), [&](const Expr *Mention) {
      return Kernel.useOf(*Mention) == Use::Escape;
    });
    const bool IsSetBefore = Each.Value || IsMentioned(Flat.Before, Variable);
    if (!mentions(Nest, Variable) &&
        !(IsSetBefore && (Escapes || IsMentioned(Flat.After, Variable))))
      continue;
    if (!isPlainData(Variable.getType(), Kernel.context()) || !Variable.hasLocalStorage())
      throw Refusal(fmt::format("{} is not plain data, so each output cannot have its own",
                                Variable.getNameAsString()));
    State.push_back(&Variable);
  }
}

bool TilePlan::isHarmless(const Effects &Done) const {
  const Nodes Replaced = sites();
  const auto IsSafe = [&](const MemoryAccess &Each) {
    return Replaced.contains(Each.Node) || (Each.At.In != MemorySpace::Global &&
                                            Each.At.OffsetBytes && Each.At.OffsetBytes->constant());
  };
  const auto MayFail = [&](const Stmt *Each) {
    const auto *Both = dyn_cast<BinaryOperator>(Each);
    const bool Divides =
        Both && Both->getType()->isIntegerType() &&
        llvm::is_contained({BO_Div, BO_Rem, BO_DivAssign, BO_RemAssign}, Both->getOpcode()) &&
        !constantOf(*Both->getRHS(), Kernel.context());
    return (Divides || isLoop(*Each)) && (Kernel.functionOf(*Each) != &Kernel.function() ||
                                          contains(*Loop.Loop->getBody(), *Each));
  };
  return llvm::all_of(Done.Accesses, IsSafe) && llvm::none_of(Kernel.all<Stmt>(), MayFail);
}

void TilePlan::assumeDisjoint(const Effects &Done) {
  const std::vector<MemoryAccess> Whole = effectsOf(Kernel, Kernel.body()).Accesses;
  std::map<std::string, std::set<std::string>> Others;
  const auto Require = [&](const Address &Written, const Address &Other) {
    if (const std::optional<unsigned> Line = lineThatAliases(Kernel, Written.Root, Other.Root))
      throw Refusal(fmt::format("the launch on line {} passes one buffer as both {} and {}", *Line,
                                Written.Name, Other.Name));
    if (Written.Name != Other.Name && mayAlias(Written, Other))
      Others[Written.Name].insert(Other.Name);
  };
  for (const MemoryAccess &Store : Whole) {
    if (!Store.writes() || Store.At.In != MemorySpace::Global)
      continue;
    for (const Tile &Each : Tiles)
      Require(Store.At, Each.First.At);
    for (const MemoryAccess &Each : Points.LiftedCounter ? Whole : std::vector<MemoryAccess>{})
      Require(Store.At, Each.At);
  }
  for (const Element &Sum : Sums)
    for (const MemoryAccess &Each : Done.Accesses)
      Require(Sum.First.At, Each.At);
  for (const auto &[Written, Names] : Others)
    Assumptions.push_back(
        fmt::format("{} does not overlap {}", Written, llvm::join(Names, " or ")));
}

} // namespace gpuopt::transform::tiling
