#include "clang_plugin/transforms/launch/ThreadUse.h"

#include "clang_plugin/transforms/kit/Loops.h"

#include <clang/Basic/SourceManager.h>

namespace gpuopt::transform {
namespace {

Symbol symbol(Builtin::Form Kind, unsigned Axis) { return Symbol::of(Builtin{Kind, Axis}); }

/// True if Outer is a sum, a product or a conversion that polynomialOf looks into.
bool extendsSum(const KernelCode &Kernel, const Stmt &Outer, const Expr &Inner) {
  const auto *Value = dyn_cast<Expr>(&Outer);
  if (!Value || !Value->getType()->isIntegerType() ||
      Kernel.context().getTypeSize(Value->getType()) < 32)
    return false;
  if (const auto *Both = dyn_cast<BinaryOperator>(Value))
    return Both->isAdditiveOp() || Both->getOpcode() == BO_Mul ||
           (Both->getOpcode() == BO_Shl && Both->getLHS() == &Inner &&
            constantOf(*Both->getRHS(), Kernel.context()));
  if (const auto *Call = dyn_cast<CallExpr>(Value))
    return calleeName(*Call) == "__mul24" || calleeName(*Call) == "__umul24";
  return isa<ParenExpr, CastExpr, FullExpr, InitListExpr>(Value);
}

/// The variable that is declared with Value, or assigned it.
const VarDecl *receiverOf(const KernelCode &Kernel, const Expr &Value) {
  const Stmt *Outer = Kernel.parentOf(Value);
  if (const auto *Both = dyn_cast_or_null<BinaryOperator>(Outer))
    return Both->isAssignmentOp() && Both->getRHS() == &Value ? variableOf(*Both->getLHS())
                                                              : nullptr;
  if (isa_and_nonnull<DeclStmt>(Outer))
    for (const VarDecl *Each : declaredIn(*Outer))
      if (Each->getInit() == &Value)
        return Each;
  return nullptr;
}

/// The calls of a helper without parameters that only returns Value, such as `globalIndex()`.
std::vector<const CallExpr *> callsThatGive(const KernelCode &Kernel, const Expr &Value) {
  std::vector<const CallExpr *> Calls;
  const FunctionDecl *Helper = Kernel.functionOf(Value);
  if (isa_and_nonnull<ReturnStmt>(Kernel.parentOf(Value)) && Helper && Helper->param_empty())
    llvm::copy_if(Kernel.all<CallExpr>(), std::back_inserter(Calls),
                  [&](const CallExpr *Each) { return frameOf(*Each, nullptr).Callee == Helper; });
  const auto IsSame = [&](const CallExpr *Each) {
    return polynomialOf(Kernel, *Each) == polynomialOf(Kernel, Value);
  };
  return llvm::all_of(Calls, IsSame) ? Calls : std::vector<const CallExpr *>{};
}

/// Follows a mention outwards, and through the variables and helpers that merely name what it is a
/// part of.
void follow(const KernelCode &Kernel, const Expr &Mention, std::set<const Expr *> &Seen,
            std::vector<IndexUse> &Into) {
  const Expr *Whole = &Mention;
  while (Kernel.parentOf(*Whole) && extendsSum(Kernel, *Kernel.parentOf(*Whole), *Whole))
    Whole = cast<Expr>(Kernel.parentOf(*Whole));
  if (!Seen.insert(Whole).second)
    return;
  if (const std::vector<const CallExpr *> Calls = callsThatGive(Kernel, *Whole); !Calls.empty()) {
    for (const CallExpr *Each : Calls)
      follow(Kernel, *Each, Seen, Into);
    return;
  }
  const Polynomial Value = polynomialOf(Kernel, *Whole);
  const VarDecl *Name = receiverOf(Kernel, *Whole);
  if (!Name || Kernel.soleValueOf(*Name) != Whole)
    return Into.push_back({Whole, Value});
  for (const DeclRefExpr *Each : Kernel.mentionsOf(*Name)) {
    if (Kernel.useOf(*Each) == Use::Write || Kernel.useOf(*Each) == Use::None)
      continue;
    if (polynomialOf(Kernel, *Each) == Value)
      follow(Kernel, *Each, Seen, Into);
    else
      Into.push_back({Whole, Value});
  }
}

bool isLane(const KernelCode &Kernel, const IndexUse &Each) {
  const auto *Both = dyn_cast_or_null<BinaryOperator>(Kernel.parentOf(*Each.Node));
  if (!Both || Both->getLHS() != Each.Node ||
      Each.Value != Polynomial(symbol(Builtin::ThreadIdx, 0)))
    return false;
  const int64_t Right = constantOf(*Both->getRHS(), Kernel.context()).value_or(-1);
  return (Both->getOpcode() == BO_Rem && Right > 0 && WarpSize % Right == 0) ||
         (Both->getOpcode() == BO_And && Right >= 0 && Right < WarpSize);
}

/// True if Value has the thread and the block only as blockIdx * blockDim + threadIdx, and the
/// sizes only as gridDim * blockDim. Putting threadIdx - blockIdx * blockDim for threadIdx then
/// cancels every blockIdx.
bool onlyNumbersGrid(const Polynomial &Value, unsigned Axis) {
  const Symbol Thread = symbol(Builtin::ThreadIdx, Axis);
  const Polynomial Rest = Value.with(Thread, Polynomial(Thread) * 2 - gridIndex(Axis));
  return llvm::all_of(Rest.terms(), [&](const auto &Term) {
    const auto Count = [&](Builtin::Form Kind) {
      return llvm::count(Term.first, symbol(Kind, Axis));
    };
    return Count(Builtin::BlockIdx) == 0 && Count(Builtin::BlockDim) == Count(Builtin::GridDim);
  });
}

/// The one place that gives Counter its value for the first turn of Loop.
const Expr *startOf(const KernelCode &Kernel, const VarDecl &Counter, const Stmt &Loop,
                    const Stmt &Advance) {
  std::vector<const Expr *> Starts;
  if (Counter.hasInit())
    Starts.push_back(Counter.getInit());
  bool IsReadOutside = false;
  for (const DeclRefExpr *Each : Kernel.mentionsOf(Counter)) {
    const auto *Setting = dyn_cast_or_null<BinaryOperator>(Kernel.parentOf(*Each));
    if (contains(Advance, *Each))
      continue;
    if (Kernel.useOf(*Each) == Use::Read)
      IsReadOutside |= !contains(Loop, *Each);
    else
      Starts.push_back(Setting && Setting->getOpcode() == BO_Assign ? Setting->getRHS() : nullptr);
  }
  if (const std::optional<CountedLoop> Counted = countedLoopOf(Kernel, Loop))
    return Counted->Counter == &Counter ? Counted->Start : nullptr;
  const bool IsSole = Starts.size() == 1 && Starts[0] && !IsReadOutside;
  const auto *For = dyn_cast<ForStmt>(&Loop);
  const bool IsInHead = IsSole && For && For->getInit() && contains(*For->getInit(), *Starts[0]);
  return IsSole && (IsInHead || !contains(Loop, *Starts[0])) &&
                 Kernel.loopsAround(*Starts[0]).size() - IsInHead == Kernel.loopsAround(Loop).size()
             ? Starts[0]
             : nullptr;
}

std::optional<StridedLoop> loopSteppedBy(const KernelCode &Kernel, const Dependence &Flow,
                                         const IndexUse &Step, unsigned Axis) {
  const VarDecl *Counter = receiverOf(Kernel, *Step.Node);
  const auto *Advance = dyn_cast_or_null<BinaryOperator>(Kernel.parentOf(*Step.Node));
  const std::vector<const Stmt *> Around = Kernel.loopsAround(*Step.Node);
  if (!Counter || !Advance || Around.empty() ||
      (Advance->getOpcode() != BO_AddAssign && Advance->getOpcode() != BO_Assign))
    return std::nullopt;
  const auto *For = dyn_cast<ForStmt>(Around[0]);
  const auto *While = dyn_cast<WhileStmt>(Around[0]);
  const bool IsLast = For ? For->getInc() == Advance && For->getCond()
                          : While && statementsOf(*While->getBody()).back() == Advance;
  const Expr *Start = IsLast ? startOf(Kernel, *Counter, *Around[0], *Advance) : nullptr;
  if (!Start)
    return std::nullopt;
  const Polynomial Own(Symbol::of(*Counter));
  StridedLoop Made{Around[0], Counter, {Start, polynomialOf(Kernel, *Start)}, Step};
  if (Advance->getOpcode() == BO_Assign)
    Made.Step.Value = Step.Value - Own;
  const auto StrideOf = [&](Builtin::Form Kind) {
    return Made.Start.Value.strideOf(symbol(Kind, Axis)).value_or(0);
  };
  const Polynomial OfBlock =
      StrideOf(Builtin::ThreadIdx) * Polynomial(symbol(Builtin::BlockDim, Axis));
  const Polynomial OfGrid =
      StrideOf(Builtin::BlockIdx) * Polynomial(symbol(Builtin::GridDim, Axis));
  Made.OverBlocks = OfGrid != 0 && Made.Step.Value == OfGrid;
  Made.OverThreads =
      OfBlock != 0 && OfBlock == (Made.OverBlocks ? StrideOf(Builtin::BlockIdx) : Made.Step.Value);
  const Expr &Test = *(For ? For->getCond() : While->getCond());
  const auto *Compared = dyn_cast<BinaryOperator>(&bare(Test));
  const std::vector<Polynomial> Negatives = negativesIf(Kernel, Test, true);
  if (!(Made.OverBlocks || Made.OverThreads) || !Compared || !Compared->isRelationalOp() ||
      Negatives.size() != 1 || (Own - Negatives[0]).uses(Symbol::of(*Counter)))
    return std::nullopt;
  Made.Bound = Own - Negatives[0];
  const Sources Limit =
      Flow.of(mentions(*Compared->getLHS(), *Counter) ? *Compared->getRHS() : *Compared->getLHS());
  const bool IsCommon = !(Made.OverThreads && Limit.has({Builtin::ThreadIdx, Axis})) &&
                        !(Made.OverBlocks && Limit.has({Builtin::BlockIdx, Axis}));
  return IsCommon ? std::optional(Made) : std::nullopt;
}

AxisUse useAlong(const ThreadUse &Whole, unsigned Axis) {
  const auto Reads = [&](Builtin::Form Kind) { return Whole.Done.Builtins.contains({Kind, Axis}); };
  AxisUse Made{Reads(Builtin::ThreadIdx), Reads(Builtin::BlockIdx), Reads(Builtin::BlockDim),
               Reads(Builtin::GridDim)};
  for (const IndexUse &Each : Whole.Uses)
    if (const auto Loop = loopSteppedBy(Whole.Kernel, Whole.Flow, Each, Axis))
      Made.Loops.push_back(*Loop);
  Made.SharesOutBlocks = llvm::any_of(Made.Loops, std::mem_fn(&StridedLoop::OverBlocks));
  Made.SharesOutThreads = llvm::any_of(Made.Loops, std::mem_fn(&StridedLoop::OverThreads));
  for (const IndexUse &Each : Whole.Uses) {
    const auto Has = [&](Builtin::Form Kind) { return hasFactor(Each.Value, {Kind, Axis}); };
    const auto IsInHead = [&](bool StridedLoop::*Over) {
      return llvm::any_of(Made.Loops, [&](const StridedLoop &Loop) {
        return Loop.*Over && (Loop.Start.Node == Each.Node || Loop.Step.Node == Each.Node);
      });
    };
    if (Has(Builtin::BlockIdx) || Has(Builtin::GridDim))
      Made.SharesOutBlocks &= IsInHead(&StridedLoop::OverBlocks);
    if (Has(Builtin::ThreadIdx) || Has(Builtin::BlockDim))
      Made.SharesOutThreads &= IsInHead(&StridedLoop::OverThreads);
    const bool IsLane = Axis == 0 && isLane(Whole.Kernel, Each);
    Made.ReadsLane |= IsLane;
    Made.OnlyNumbersGrid &= IsLane || onlyNumbersGrid(Each.Value, Axis);
    const bool IsScaled = Each.Value.strideOf(symbol(Builtin::BlockIdx, Axis))
                              .value_or(0)
                              .uses(symbol(Builtin::BlockDim, Axis));
    Made.TilesByBlock |= IsScaled;
    Made.UsesBlockAlone |=
        Has(Builtin::BlockIdx) && !Each.Value.uses(symbol(Builtin::BlockDim, Axis));
  }
  return Made;
}

bool hasHiddenReads(const KernelCode &Kernel, const Effects &Done) {
  const Survey &Code = Kernel.survey();
  if (llvm::any_of(Kernel.functions(), [&](const FunctionDecl *Each) {
        return Code.skippedMention(patternOf(*Each).getSourceRange(),
                                   {"threadIdx", "blockIdx", "blockDim", "gridDim"});
      }))
    return true;
  const auto IsForeign = [&](const Stmt *Node) {
    const VarDecl *Variable = isa<DeclRefExpr>(Node) ? variableOf(*cast<Expr>(Node)) : nullptr;
    return isa<GCCAsmStmt>(Node) || (Variable && Variable->getType()->isRecordType()) ||
           llvm::any_of(calledBy(*Node), [&](const FunctionDecl *Callee) {
             return !llvm::is_contained(Kernel.functions(), Callee);
           });
  };
  return !Done.HiddenBuiltins.empty() && llvm::any_of(Kernel.all<Stmt>(), [&](const Stmt *Node) {
    return IsForeign(Node) && !effectsOf(Kernel, *Node).HiddenBuiltins.empty();
  });
}

/// The variables from outside that the loop changes, apart from counters that start anew.
std::vector<const VarDecl *> carriedBy(const KernelCode &Kernel, const StridedLoop &Each) {
  std::set<const VarDecl *> Changed = effectsOf(Kernel, *Each.Loop).Written;
  for (const VarDecl *Own : declaredIn(*Each.Loop))
    Changed.erase(Own);
  Changed.erase(Each.Counter);
  for (const ForStmt *Inner : allIn<ForStmt>(*Each.Loop))
    if (const std::optional<CountedLoop> Counted = countedLoopOf(Kernel, *Inner))
      Changed.erase(Counted->Counter);
  std::vector<const VarDecl *> Carried;
  llvm::copy_if(Changed, std::back_inserter(Carried), [&](const VarDecl *Variable) {
    return Variable->hasLocalStorage() && mentions(*Each.Loop, *Variable);
  });
  return Carried;
}

} // namespace

Polynomial gridIndex(unsigned Axis) {
  return Polynomial(symbol(Builtin::BlockIdx, Axis)) * Polynomial(symbol(Builtin::BlockDim, Axis)) +
         Polynomial(symbol(Builtin::ThreadIdx, Axis));
}

ThreadUse::ThreadUse(const KernelCode &Kernel)
    : Kernel(Kernel), Done(effectsOf(Kernel, Kernel.body())), Flow(Kernel),
      HasHiddenReads(hasHiddenReads(Kernel, Done)) {
  std::set<const Expr *> Seen;
  for (const PseudoObjectExpr *Each : Kernel.all<PseudoObjectExpr>())
    if (builtinOf(*Each))
      follow(Kernel, *Each, Seen, Uses);
  // A sum that was too long to take apart shows none of the variables that it was reached from.
  HasHiddenReads |= llvm::any_of(Uses, [](const IndexUse &Each) {
    return Each.Value.terms().size() == 1 && Each.Value.terms().begin()->first.size() == 1 &&
           !Each.Value.terms().begin()->first[0].Register;
  });
  for (unsigned Axis = 0; Axis < 3; ++Axis)
    Axes[Axis] = useAlong(*this, Axis);
}

bool ThreadUse::blocksCooperate() const {
  return !Done.Barriers.empty() || Done.uses(MemorySpace::Shared) ||
         llvm::any_of(Done.Accesses, std::mem_fn(&MemoryAccess::isVolatile));
}

bool ThreadUse::turnsAreIndependent(unsigned Axis) const {
  const std::vector<StridedLoop> &Loops = Axes[Axis].Loops;
  const auto IsInALoop = [&](const Stmt *Code) {
    return llvm::any_of(Loops,
                        [&](const StridedLoop &Each) { return contains(*Each.Loop, *Code); });
  };
  const auto IsPlain = [&](const StridedLoop &Each) {
    const Effects Turn = effectsOf(Kernel, *partsOf(*Each.Loop).back());
    return carriedBy(Kernel, Each).empty() && Turn.Returns.empty() &&
           llvm::none_of(Turn.Jumps, llvm::IsaPred<BreakStmt>);
  };
  return llvm::all_of(Loops, IsPlain) && llvm::all_of(Done.Opaque, IsInALoop) &&
         llvm::all_of(Done.Accesses, [&](const MemoryAccess &Each) {
           return !Each.writes() || Each.At.In == MemorySpace::Local ||
                  IsInALoop(Each.Via ? Each.Via : Each.Node);
         });
}

bool ThreadUse::mayReorderSums() const {
  const auto IsReal = [](QualType Type) {
    return !Type->getBaseElementTypeUnsafe()->isIntegerType() && !Type->isPointerType();
  };
  if (llvm::none_of(Done.Accesses, [&](const MemoryAccess &Each) {
        return Each.At.In == MemorySpace::Global && IsReal(Each.Type);
      }))
    return false;
  const bool CombinesInShared = llvm::any_of(Done.Accesses, [&](const MemoryAccess &Each) {
    const auto LoadsShared = [](const MemoryAccess &Other) {
      return Other.At.In == MemorySpace::Shared && Other.Kind != MemoryAccess::Store;
    };
    return Each.At.In == MemorySpace::Shared && Each.writes() && IsReal(Each.Type) &&
           llvm::any_of(effectsOf(Kernel, Kernel.statementOf(*Each.Node)).Accesses, LoadsShared);
  });
  const bool AddsPartialSums = llvm::any_of(Done.Accesses, [&](const MemoryAccess &Each) {
    return Each.Kind == MemoryAccess::Atomic && IsReal(Each.Type);
  });
  return CombinesInShared || AddsPartialSums || !Done.WarpOperations.empty() ||
         (blocksCooperate() && llvm::any_of(Axes, [&](const AxisUse &Along) {
            return llvm::any_of(Along.Loops, [&](const StridedLoop &Each) {
              return !carriedBy(Kernel, Each).empty();
            });
          }));
}

std::optional<Polynomial> ThreadUse::strideAlong(Polynomial Value, unsigned Axis) const {
  for (const StridedLoop &Each : Axes[Axis].Loops)
    Value = Value.with(Symbol::of(*Each.Counter), Each.Start.Value);
  return Value.strideOf(symbol(Builtin::ThreadIdx, Axis));
}

} // namespace gpuopt::transform
