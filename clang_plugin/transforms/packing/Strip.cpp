#include "clang_plugin/transforms/packing/Strip.h"

#include "clang_plugin/transforms/kit/Dependence.h"
#include "clang_plugin/transforms/merging/Steps.h"
#include "clang_plugin/transforms/merging/Surplus.h"

namespace gpuopt::transform::packing {
namespace {

constexpr Builtin ThreadX{Builtin::ThreadIdx, 0};
constexpr Builtin BlockX{Builtin::BlockIdx, 0};
constexpr Builtin BlockWidth{Builtin::BlockDim, 0};
constexpr Builtin GridWidth{Builtin::GridDim, 0};

/// The variables to which Statement gives their only value.
std::vector<const VarDecl *> definedBy(const KernelCode &Kernel, const Stmt &Statement) {
  std::vector<const VarDecl *> Found;
  if (isa<DeclStmt>(Statement))
    Found = declaredIn(Statement);
  else if (const auto *Setting = dyn_cast<BinaryOperator>(&Statement))
    Found = {variableOf(*Setting->getLHS())};
  std::erase_if(Found, [&](const VarDecl *Each) {
    return !Each || !Kernel.soleValueOf(*Each) || !contains(Statement, *Kernel.soleValueOf(*Each));
  });
  return Found;
}

void findVariables(const KernelCode &Kernel, Strip &Made) {
  const Variables Shadowed = shadowedVariables(Kernel);
  for (const Stmt *Each : Made.Statements) {
    Made.Changed.merge(footprintOf(Kernel, *Each).Sets);
    for (const VarDecl *Declared : declaredIn(*Each))
      Made.Changed.insert(Declared);
  }
  for (const Stmt *Each : Made.Statements)
    for (const Stmt *Part : allIn<Stmt>(*Each))
      for (const VarDecl *Defined : definedBy(Kernel, *Part))
        if ((Defined->getType()->isIntegerType() || Defined->getType()->isPointerType()) &&
            !Shadowed.contains(Defined) &&
            Made.canSpellAhead(Kernel, *Kernel.soleValueOf(*Defined)))
          Made.Derived.insert(Defined);
}

/// True if Value has a part in nothing but Counter's value.
bool onlyFeeds(const KernelCode &Kernel, const Expr &Value, const VarDecl &Counter) {
  return llvm::any_of(definedBy(Kernel, Kernel.statementOf(Value)), [&](const VarDecl *Defined) {
    const Expr &Own = *Kernel.soleValueOf(*Defined);
    return contains(Own, Value) &&
           (Defined == &Counter ||
            llvm::all_of(Kernel.mentionsOf(*Defined), [&](const DeclRefExpr *Mention) {
              return Kernel.useOf(*Mention) == Use::Write || onlyFeeds(Kernel, *Mention, Counter);
            }));
  });
}

/// True if a clause that holds for the first and last item holds for those between.
bool isConvex(const KernelCode &Kernel, const Strip &Made, const Clause &Part) {
  if (!Made.canSpellAhead(Kernel, *Part.Test) ||
      !findSpan(Kernel.survey(), Part.Test->getSourceRange()))
    return false;
  const auto *Test = dyn_cast<BinaryOperator>(Part.Test);
  if (!Made.varies(Kernel, *Part.Test))
    return true;
  if (!Test || !Test->isRelationalOp() || !Test->getLHS()->getType()->isIntegerType())
    return false;
  return llvm::all_of(std::array{Test->getLHS(), Test->getRHS()}, [&](const Expr *Side) {
    const std::optional<Polynomial> Stride = polynomialOf(Kernel, *Side).strideOf(Made.Steps);
    return Stride && Stride->constant();
  });
}

void peelGuards(const KernelCode &Kernel, Strip &Made,
                const std::vector<const Stmt *> &Statements) {
  for (const Stmt *Each : Statements) {
    const std::vector<Clause> Guard = guardOf(*Each, Each == Statements.back());
    if (Guard.empty() ||
        !llvm::all_of(Guard, [&](const Clause &Part) { return isConvex(Kernel, Made, Part); })) {
      Made.Work.push_back(Each);
      continue;
    }
    llvm::append_range(Made.Guards, Guard);
    if (const auto Inner = statementsOf(*cast<IfStmt>(Each)->getThen());
        Inner.size() != 1 || !isa<ReturnStmt>(Inner[0]))
      peelGuards(Kernel, Made, Inner);
  }
}

/// True for `v += x`, `++v`, `v = max(v, x)` and the like, where it is a statement of its own.
bool accumulates(const KernelCode &Kernel, const DeclRefExpr &Mention) {
  const VarDecl &Variable = *variableOf(Mention);
  const Stmt *Statement = &Kernel.statementOf(Mention);
  if (const auto *If = dyn_cast<IfStmt>(Statement); If && !If->getElse()) {
    const std::vector<const Stmt *> Then = statementsOf(*If->getThen());
    const auto *Setting = Then.size() == 1 ? dyn_cast<BinaryOperator>(Then[0]) : nullptr;
    return Setting && Setting->getOpcode() == BO_Assign &&
           variableOf(*Setting->getLHS()) == &Variable;
  }
  const auto *Value = dyn_cast<Expr>(Statement);
  if (const auto *One = Value ? dyn_cast<UnaryOperator>(&bare(*Value)) : nullptr)
    return variableOf(*One->getSubExpr()) == &Variable;
  const auto *Setting = Value ? dyn_cast<BinaryOperator>(&bare(*Value)) : nullptr;
  if (!Setting || variableOf(*Setting->getLHS()) != &Variable)
    return false;
  if (Setting->isCompoundAssignmentOp())
    return !mentions(*Setting->getRHS(), Variable);
  const Expr &New = bare(*Setting->getRHS());
  if (!mentions(New, Variable)) {
    const Stmt *Above = Kernel.parentOf(*Statement);
    const auto *If = dyn_cast<IfStmt>(isa<CompoundStmt>(Above) ? Kernel.parentOf(*Above) : Above);
    return If && mentions(*If->getCond(), Variable);
  }
  const auto *Sum = dyn_cast<BinaryOperator>(&New);
  return isa<ConditionalOperator, CallExpr>(New) ||
         (Sum && Sum->getOpcode() == BO_Add &&
          (variableOf(*Sum->getLHS()) == &Variable || variableOf(*Sum->getRHS()) == &Variable));
}

/// True if every thread of the block passes a barrier between the two.
bool isBarrierBetween(const KernelCode &Kernel, const Effects &Whole, const Stmt &Loop,
                      const Stmt &Other) {
  const unsigned First = Kernel.lineOf(Loop);
  const unsigned Second = Kernel.lineOf(Other);
  return Kernel.loopsAround(Loop).empty() && llvm::any_of(Whole.Barriers, [&](const Stmt *Each) {
           const unsigned Line = Kernel.lineOf(*Each);
           return Line > std::min(First, Second) && Line < std::max(First, Second) &&
                  contains(*Kernel.parentOf(Kernel.statementOf(*Each)), Loop);
         });
}

/// Regrouping the turns of a shared loop gives them to other threads.
void requireAnyThreadMayTake(const KernelCode &Kernel, const Effects &Whole, Strip &Made,
                             bool SpansGrid) {
  const ForStmt &Loop = *Made.Loop->Loop;
  const unsigned Line = Kernel.lineOf(Loop);
  const Dependence Flow(Kernel);
  const auto IsOwn = [&](const Sources &From) {
    return From.has(ThreadX) || (SpansGrid && From.has(BlockX));
  };
  const Step Body = footprintOf(Kernel, *Loop.getBody());
  bool DependsOnThread = IsOwn({.Builtins = Body.Does.Builtins}) ||
                         IsOwn(Flow.of(*Made.Loop->Bound)) || IsOwn(Flow.controlOf(Loop)) ||
                         llvm::any_of(Whole.Returns, [&](const ReturnStmt *Each) {
                           return Kernel.lineOf(*Each) <= Line && IsOwn(Flow.controlOf(*Each));
                         });
  for (const VarDecl *Each : Body.Uses) {
    const DeclStmt *Declared = Kernel.declarationOf(*Each);
    if (Each == Made.Counter || !Each->hasLocalStorage() || (Declared && contains(Loop, *Declared)))
      continue;
    if (!Made.Changed.contains(Each)) {
      DependsOnThread |= IsOwn(Flow.of(*Each));
    } else if (!Kernel.soleValueOf(*Each) && !isOnlyCounter(Kernel, *Each)) {
      if (!llvm::all_of(Kernel.mentionsOf(*Each),
                        [&](const DeclRefExpr *Mention) {
                          return !contains(Loop, *Mention) || accumulates(Kernel, *Mention);
                        }) ||
          (!Whole.cooperates() && llvm::none_of(Whole.Accesses, [](const MemoryAccess &Access) {
            return Access.Kind == MemoryAccess::Atomic;
          })))
        throw Refusal(fmt::format("each thread carries its own {} through the loop at line {}",
                                  Each->getNameAsString(), Line));
      Made.Assumed.push_back(fmt::format("{} only matters once it is combined over all threads",
                                         Each->getNameAsString()));
      Made.ReordersSums |= !Each->getType()->isIntegerType();
    }
  }
  if (DependsOnThread)
    throw Refusal(fmt::format("the loop at line {} depends on which thread takes a turn", Line));
  for (const MemoryAccess &Inside : Body.Does.Accesses)
    for (const MemoryAccess &Other : Whole.Accesses) {
      const Stmt &Where = Other.Via ? *Other.Via : *Other.Node;
      if (Inside.At.In == MemorySpace::Local || contains(Loop, Where) ||
          !(Inside.writes() || Other.writes()) ||
          (Inside.Kind == MemoryAccess::Atomic && Other.Kind == MemoryAccess::Atomic) ||
          (Inside.At.Root && Other.At.Root && Inside.At.Name != Other.At.Name) ||
          !mayAlias(Inside.At, Other.At))
        continue;
      if ((SpansGrid && Inside.At.In == MemorySpace::Global) ||
          !isBarrierBetween(Kernel, Whole, Loop, Where))
        throw Refusal(
            fmt::format("line {} may rely on which thread took a turn of the loop at line {}",
                        Kernel.lineOf(Where), Line));
    }
  if (!Kernel.loopsAround(Loop).empty() && llvm::any_of(Body.Does.Accesses, [](auto &Each) {
        return Each.writes() && Each.At.In != MemorySpace::Local;
      }))
    Made.Assumed.push_back(
        fmt::format("any thread may take any turn of the loop at line {}", Line));
}

} // namespace

bool Strip::canSpellAhead(const KernelCode &Kernel, const Expr &Value) const {
  return isPure(Kernel, Value) && llvm::all_of(variablesIn(Value), [&](const VarDecl *Each) {
           return !Changed.contains(Each) || Derived.contains(Each);
         });
}

bool Strip::varies(const KernelCode &Kernel, const Stmt &Value) const {
  return llvm::any_of(variablesIn(Value), [&](const VarDecl *Each) {
    return Each == Counter ||
           (Changed.contains(Each) &&
            (!Derived.contains(Each) || varies(Kernel, *Kernel.soleValueOf(*Each))));
  });
}

std::optional<Strip> stripOfThreads(const KernelCode &Kernel, const Effects &Whole) {
  std::vector<const Expr *> Reads = readsOf(Kernel, ThreadX);
  llvm::append_range(Reads, readsOf(Kernel, BlockX));
  if (Whole.cooperates() || Whole.Builtins.contains(GridWidth) ||
      Whole.HiddenBuiltins.contains(ThreadX) || Whole.HiddenBuiltins.contains(BlockX) ||
      llvm::any_of(Whole.Returns, [&](const ReturnStmt *Each) {
        return Each->getRetValue() || !Kernel.loopsAround(*Each).empty();
      }))
    return std::nullopt;
  Strip Made{.Steps = Symbol::of(ThreadX)};
  for (const Stmt *Each : Kernel.body().body()) {
    const bool Stores = llvm::any_of(effectsOf(Kernel, *Each).Accesses, [](auto &Access) {
      return Access.writes() && Access.At.In != MemorySpace::Local;
    });
    if (Made.Counter) {
      // Further indices, such as a row's, stay where they are.
      if (!Made.Statements.empty() || mentions(*Each, *Made.Counter) ||
          definedBy(Kernel, *Each).empty() || Stores)
        Made.Statements.push_back(Each);
      continue;
    }
    if (Stores)
      return std::nullopt;
    for (const VarDecl *Defined : definedBy(Kernel, *Each))
      if (Defined->getType()->isIntegerType() &&
          Kernel.context().getTypeSize(Defined->getType()) >= 32 &&
          beyondThreadNumber(Kernel, polynomialOf(Kernel, *Kernel.soleValueOf(*Defined)), 0) &&
          llvm::all_of(Reads, [&](auto *Read) { return onlyFeeds(Kernel, *Read, *Defined); })) {
        Made.Counter = Defined;
        Made.Definition = Each;
      }
  }
  if (!Made.Statements.empty() && isa<ReturnStmt>(Made.Statements.back()))
    Made.Statements.pop_back();
  if (Made.Statements.empty() ||
      (isa<DeclStmt>(Made.Definition) && mentions(*Made.Definition, *Made.Counter)))
    return std::nullopt;
  findVariables(Kernel, Made);
  // Each item must start from the values that the thread started from.
  for (const VarDecl *Each : Made.Changed)
    if (isa<ParmVarDecl>(Each) || llvm::any_of(Kernel.body().body(), [&](const Stmt *Before) {
          return !llvm::is_contained(Made.Statements, Before) &&
                 (mentions(*Before, *Each) || (Before == Kernel.declarationOf(*Each) &&
                                               Each->hasInit() && !isOnlyCounter(Kernel, *Each)));
        }))
      return std::nullopt;
  peelGuards(Kernel, Made, Made.Statements);
  return Made;
}

std::optional<Strip> stripOfLoop(const KernelCode &Kernel, const Effects &Whole,
                                 const ForStmt &Loop) {
  const std::optional<CountedLoop> Counted = countedLoopOf(Kernel, Loop);
  const Effects Body = effectsOf(Kernel, *Loop.getBody());
  if (!Counted || Counted->Test != BO_LT || !isPure(Kernel, *Counted->Bound) ||
      !isPure(Kernel, *Counted->Start) || !Counted->Bound->getType()->isIntegerType() ||
      !Loop.getBeginLoc().isFileID() || !Body.Returns.empty() || !Body.Barriers.empty() ||
      !Body.WarpOperations.empty() || !Body.Opaque.empty() ||
      !llvm::all_of(Body.Jumps, llvm::IsaPred<ContinueStmt>) ||
      llvm::any_of(Body.Accesses, std::mem_fn(&MemoryAccess::isVolatile)))
    return std::nullopt;
  Strip Made{.Kind = Strip::OwnLoop,
             .Counter = Counted->Counter,
             .Steps = Symbol::of(*Counted->Counter),
             .Loop = Counted,
             .Statements = statementsOf(*Loop.getBody())};
  Made.Work = Made.Statements;
  findVariables(Kernel, Made);
  const Polynomial Stride = Counted->stride(Kernel);
  if (Stride == 1)
    return Made;
  const Polynomial Start = polynomialOf(Kernel, *Counted->Start);
  const bool SpansGrid = beyondThreadNumber(Kernel, Start, 0) == Polynomial(0);
  const auto IsWidthTimes = [&](const Polynomial &Factor) {
    return Stride == Polynomial(Symbol::of(BlockWidth)) * Factor ||
           (Kernel.fixedBlock() && Stride == Factor * (*Kernel.fixedBlock())[0]);
  };
  if (!(SpansGrid ? IsWidthTimes(Polynomial(Symbol::of(GridWidth)))
                  : Start == Polynomial(Symbol::of(ThreadX)) && IsWidthTimes(1)) ||
      !(Counted->DeclaresCounter || isOnlyCounter(Kernel, *Counted->Counter)) ||
      llvm::any_of(Body.Accesses, [](const MemoryAccess &Each) {
        return Each.writes() && Each.At.In == MemorySpace::Shared;
      }))
    return std::nullopt;
  Made.Kind = Strip::SharedLoop;
  Made.IsRagged = !SpansGrid && Counted->DeclaresCounter &&
                  Kernel.observedValueOf(*Counted->Bound).value_or(0) % 4 != 0;
  requireAnyThreadMayTake(Kernel, Whole, Made, SpansGrid);
  return Made;
}

} // namespace gpuopt::transform::packing
