#include "clang_plugin/transforms/split/Turns.h"

#include "clang_plugin/transforms/reductions/Collectives.h"
#include "clang_plugin/transforms/serial/MovedPointers.h"
#include "clang_plugin/transforms/serial/Overlaps.h"

namespace gpuopt::transform {
namespace {

class TurnChecker {
public:
  TurnChecker(const KernelCode &Kernel, ParallelLoop &Loop)
      : Kernel(Kernel), Loop(Loop), Body(*Loop.Head.Loop->getBody()),
        Counter(Symbol::of(*Loop.Head.Counter)) {
    const Effects Done = effectsOf(Kernel, Body);
    for (const VarDecl *Each : Done.Written)
      Changing.insert(Symbol::of(*Each).Name);
    for (const VarDecl *Each : declaredIn(Body))
      Changing.insert(Symbol::of(*Each).Name);
    for (const VarDecl *Each : Done.Read)
      if (Each->hasLocalStorage() && Each->getParentFunctionOrMethod() != &Kernel.function())
        Changing.insert(Symbol::of(*Each).Name);
    for (const ForStmt *Each : Kernel.all<ForStmt>())
      if (const std::optional<CountedLoop> Inner = countedLoopOf(Kernel, *Each))
        Counters.insert(Inner->Counter);
  }

  /// Moves the accumulators in memory out of the loop's Accesses.
  void findStored() {
    for (const MemoryAccess &Each : Loop.Accesses) {
      const std::optional<Fold> Step =
          Each.writes() && !Each.Via ? foldInto(Kernel, *Each.Node) : std::nullopt;
      if (!Step || (Step->Kind != FoldKind::Sum && Step->Kind != FoldKind::Product) ||
          !canShuffle(Each.Type) || !isFixed(Each))
        continue;
      auto Same = llvm::find_if(Loop.Stored, [&](const StoredAccumulator &Known) {
        return Known.Kind == Step->Kind && isSameValue(Kernel, *Known.Access.Node, *Each.Node);
      });
      if (Same == Loop.Stored.end())
        Same = Loop.Stored.insert(Same, {Step->Kind, Each});
      llvm::append_range(Same->Mentions, Step->Own);
      Same->IsConditional &=
          !allIn<ContinueStmt>(Body).empty() ||
          !llvm::is_contained(statementsOf(Body), &Kernel.statementOf(*Each.Node));
    }
    for (const StoredAccumulator &Sum : Loop.Stored)
      std::erase_if(Loop.Accesses, [&](const MemoryAccess &Each) {
        return llvm::is_contained(Sum.Mentions, Each.Node);
      });
  }

  void check() {
    for (const StoredAccumulator &Sum : Loop.Stored) {
      for (const MemoryAccess &Each : Loop.Accesses)
        if (meetInBuffer(Kernel, Sum.Access, Each, Loop.Assumptions))
          refuse(Each);
      for (const StoredAccumulator &Other : Loop.Stored)
        if (Other.Kind != Sum.Kind &&
            meetInBuffer(Kernel, Sum.Access, Other.Access, Loop.Assumptions))
          refuse(Other.Access);
    }
    for (const MemoryAccess &Write : Loop.Accesses)
      for (const MemoryAccess &Other : Loop.Accesses)
        if (Write.writes() && meetInBuffer(Kernel, Write, Other, Loop.Assumptions) &&
            !commute(Write, Other))
          checkApart(Write, Other);
  }

private:
  [[noreturn]] void refuse(const MemoryAccess &Access) const {
    throw Refusal(fmt::format("different turns of the loop at line {} may use one element of {}, "
                              "and write it",
                              Kernel.lineOf(*Loop.Head.Loop), Access.At.Name));
  }

  /// True for a load such as start[row], whose address is known and does not move.
  bool isSameLoad(const Symbol &Factor) const {
    const Address From =
        Factor.Node && Factor.Node->isGLValue() ? addressOf(Kernel, *Factor.Node) : Address{};
    return From.OffsetBytes && !From.OffsetBytes->uses(Counter) &&
           changingIn(*From.OffsetBytes).empty();
  }

  /// The factors, other than the counter itself, that may differ from turn to turn.
  std::vector<Symbol> changingIn(const Polynomial &Offset) const {
    std::vector<Symbol> Found;
    for (const auto &[Factors, Coefficient] : Offset.terms())
      for (const Symbol &Each : Factors) {
        const bool IsFromBefore = Each.Node && !contains(*Loop.Head.Loop, *Each.Node) &&
                                  Kernel.functionOf(*Each.Node) == &Kernel.function();
        if (Changing.contains(Each.Name) || (Each.IsLoaded && !IsFromBefore && !isSameLoad(Each)) ||
            llvm::any_of(Each.Inside, [&](auto &Name) { return Changing.contains(Name); }))
          Found.push_back(Each);
      }
    return Found;
  }

  /// True if its text names one element in all turns, and after the loop too.
  bool isFixed(const MemoryAccess &Access) const {
    return !mentions(*Access.Node, *Loop.Head.Counter) &&
           !Access.Node->HasSideEffects(Kernel.context(), /*IncludePossibleEffects=*/false) &&
           llvm::none_of(allIn<DeclRefExpr>(*Access.Node), [&](const DeclRefExpr *Mention) {
             const VarDecl *Variable = variableOf(*Mention);
             return Variable && Changing.contains(Symbol::of(*Variable).Name) &&
                    Variable->hasLocalStorage() &&
                    (!Variable->getType()->isReferenceType() ||
                     llvm::is_contained(declaredIn(Body), Variable));
           });
  }

  bool commute(const MemoryAccess &First, const MemoryAccess &Second) const {
    const auto NameOf = [&](const MemoryAccess &Each) {
      const auto *Call = dyn_cast<CallExpr>(Each.Node);
      return Each.Kind == MemoryAccess::Atomic && Call && isWholeStatement(Kernel, *Call)
                 ? calleeName(*Call)
                 : "";
    };
    return NameOf(First) == NameOf(Second) && !NameOf(First).empty() &&
           !llvm::is_contained({"atomicExch", "atomicCAS"}, NameOf(First));
  }

  /// Refuses the two if they are likely to meet in different turns, and assumes that they do not
  /// if that cannot be decided.
  void checkApart(const MemoryAccess &Write, const MemoryAccess &Other) {
    if (!Write.At.OffsetBytes || !Other.At.OffsetBytes || Write.At.Name != Other.At.Name)
      refuse(Write);
    const Polynomial &Written = *Write.At.OffsetBytes;
    const Polynomial &Used = *Other.At.OffsetBytes;
    const Polynomial Stride = Written.strideOf(Counter).value_or(0);
    const std::optional<Polynomial> OtherStride = Used.strideOf(Counter);
    if (Stride == 0 || !OtherStride)
      refuse(Write);
    const Polynomial Step = Stride * Loop.Head.stride(Kernel);
    const Polynomial Gap = Used - Written;
    // Two pointers that were moved into one buffer may lie any distance apart.
    for (const auto &[Factors, Coefficient] : Gap.terms())
      if (Factors.size() == 1 && Factors[0].Variable &&
          Factors[0].Variable->getType()->isPointerType())
        refuse(Write);
    std::vector<Symbol> Inner = changingIn(Written);
    llvm::append_range(Inner, changingIn(Used));
    for (const Symbol &Each : Inner)
      if (!Counters.contains(Each.Variable) || *OtherStride != Stride ||
          Written.strideOf(Each) == Step)
        refuse(Write);
    if (Inner.empty() && (Gap == 0 || keepsApart(Write, Other, Gap, Step)))
      return;
    constexpr int64_t Reach = 8; // How many turns back or ahead a recurrence is looked for.
    for (int64_t Turns = -Reach; Turns <= Reach; ++Turns)
      if (Turns != 0 && Gap == Step * Turns)
        refuse(Write);
    const Polynomial FirstTurn = polynomialOf(Kernel, *Loop.Head.Start);
    if ((Gap != 0 && Gap.constant() && Step.constant() && Inner.empty()) ||
        (*OtherStride == 0 && Gap.with(Counter, FirstTurn) == 0))
      refuse(Write);
    Loop.Assumptions.insert(
        fmt::format("no turn of the loop at line {} uses an element of {} that another writes",
                    Kernel.lineOf(*Loop.Head.Loop), Write.At.Name));
  }

  /// True for two fields of a record, as a[3 * j] and a[3 * j + 1].
  bool keepsApart(const MemoryAccess &Write, const MemoryAccess &Other, const Polynomial &Gap,
                  const Polynomial &Step) const {
    if (!Gap.constant() || Step.constant().value_or(0) == 0)
      return false;
    const auto BytesOf = [&](const MemoryAccess &Each) {
      return Kernel.context().getTypeSizeInChars(Each.Type).getQuantity();
    };
    const int64_t Period = std::abs(*Step.constant());
    const int64_t Phase = (*Gap.constant() % Period + Period) % Period;
    return Phase >= BytesOf(Write) && Phase + BytesOf(Other) <= Period;
  }

  const KernelCode &Kernel;
  ParallelLoop &Loop;
  const Stmt &Body;
  Symbol Counter;
  std::set<std::string> Changing; ///< The names of symbols.
  std::set<const VarDecl *> Counters;
};

void checkHead(const KernelCode &Kernel, const CountedLoop &Head) {
  const unsigned Line = Kernel.lineOf(*Head.Loop);
  const Effects Done = effectsOf(Kernel, *Head.Loop->getBody());
  if (!Done.Returns.empty() || llvm::any_of(Done.Jumps, llvm::IsaPred<BreakStmt>))
    throw Refusal(fmt::format("the loop at line {} may end early", Line));
  const QualType Type = Head.Counter->getType();
  const bool RunsUp = Head.Test == BO_LT || Head.Test == BO_LE;
  // The last step now goes further past the bound, where these counters would wrap round.
  if (Head.Test == BO_NE || RunsUp == Head.CountsDown ||
      Kernel.context().getTypeSize(Type) < Kernel.context().getTypeSize(Kernel.context().IntTy) ||
      (Head.CountsDown &&
       (Type->isUnsignedIntegerType() || Head.Bound->getType()->isUnsignedIntegerType())))
    throw Refusal(fmt::format("the counter of the loop at line {} cannot take larger steps", Line));
  for (const Expr *Part : {Head.Start, Head.Bound, Head.Step})
    if (Part && Part->HasSideEffects(Kernel.context(), /*IncludePossibleEffects=*/false))
      throw Refusal(fmt::format("the head of the loop at line {} changes a variable", Line));
}

} // namespace

ParallelLoop parallelLoopOf(const KernelCode &Kernel, const CountedLoop &Head) {
  checkHead(Kernel, Head);
  ParallelLoop Loop{.Head = Head, .Accesses = visibleAccessesOf(Kernel, *Head.Loop)};
  serial::anchorMovedPointers(Kernel, *Head.Loop, Loop.Accesses);
  Loop.Accumulators = accumulatorsOf(Kernel, Head, Loop.Assumptions);
  TurnChecker Checker(Kernel, Loop);
  Checker.findStored();
  Checker.check();
  return Loop;
}

std::vector<MemoryAccess> visibleAccessesOf(const KernelCode &Kernel, const Stmt &Code) {
  std::vector<MemoryAccess> All = effectsOf(Kernel, Code).Accesses;
  std::erase_if(All, [](const MemoryAccess &Each) {
    return Each.At.In == MemorySpace::Local || Each.At.In == MemorySpace::Constant;
  });
  return All;
}

bool meetInBuffer(const KernelCode &Kernel, const MemoryAccess &First, const MemoryAccess &Second,
                  std::set<std::string> &Assumptions) {
  if ((!First.writes() && !Second.writes()) || !mayAlias(First.At, Second.At))
    return false;
  for (const MemoryAccess *Each : {&First, &Second})
    if (!Each->At.Root)
      throw Refusal(fmt::format("it is not known which buffer line {} uses",
                                Kernel.lineOf(Each->Via ? *Each->Via : *Each->Node)));
  if (serial::areOneBuffer(Kernel, First.At, Second.At))
    return true;
  Assumptions.insert((First.writes() ? First : Second).At.Name + " overlaps no other buffer");
  return false;
}

} // namespace gpuopt::transform
