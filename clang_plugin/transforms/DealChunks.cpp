/// deal-chunks: where each thread walks through a chunk of its own, the block's threads take the
/// elements of all their chunks in turn.
#include "clang_plugin/transforms/kit/Dependence.h"
#include "clang_plugin/transforms/kit/Draft.h"
#include "clang_plugin/transforms/split/Turns.h"

namespace gpuopt::transform {
namespace {
constexpr Builtin ThreadIndex{Builtin::ThreadIdx, 0};
constexpr int64_t FewestTurns = 4;

/// A loop of Length turns, or of fewer if its counter reaches Limit first.
struct Chunk {
  CountedLoop Head;
  Polynomial Length;
  const Expr *Limit = nullptr;
};

const Expr &definitionOf(const KernelCode &Kernel, const Expr &Value) {
  const VarDecl *Variable = variableOf(Value);
  const Expr *Sole = Variable ? Kernel.soleValueOf(*Variable) : nullptr;
  return Sole && polynomialOf(Kernel, *Sole) == polynomialOf(Kernel, Value)
             ? definitionOf(Kernel, *Sole)
             : bare(Value);
}

std::optional<Chunk> chunkOf(const KernelCode &Kernel, const CountedLoop &Head) {
  if (Head.Test != BO_LT || Head.stride(Kernel) != 1)
    return std::nullopt;
  std::vector<std::pair<const Expr *, const Expr *>> Ends{{Head.Bound, nullptr}};
  if (const std::optional<Combination> Least =
          combinationOf(Kernel, definitionOf(Kernel, *Head.Bound));
      Least && Least->Kind == FoldKind::Min)
    Ends = {{Least->Left, Least->Right}, {Least->Right, Least->Left}};
  const Symbol Thread = Symbol::of(ThreadIndex);
  const Polynomial Start = polynomialOf(Kernel, *Head.Start);
  for (const auto &[End, Limit] : Ends) {
    const Polynomial Length = polynomialOf(Kernel, *End) - Start;
    const std::optional<Polynomial> Stride = Start.strideOf(Thread);
    if (Length != 0 && !Length.uses(Thread) && (Stride == Length || (Stride == 0 && !Limit)))
      return Chunk{Head, Length, Limit};
  }
  return std::nullopt;
}

class Dealer {
public:
  Dealer(const KernelCode &Kernel, const Chunk &Own)
      : Kernel(Kernel), Code(Kernel.survey()), Flow(Kernel), Own(Own), Loop(*Own.Head.Loop),
        Thread(Symbol::of(ThreadIndex)), Counter(Symbol::of(*Own.Head.Counter)),
        CountsElements(polynomialOf(Kernel, *Own.Head.Start).uses(Thread)) {}

  /// True if the next thread goes on in memory where this one stops.
  bool walksMemory() const {
    return llvm::any_of(visibleAccessesOf(Kernel, *Loop.getBody()), [&](const MemoryAccess &Each) {
      return Each.At.In == MemorySpace::Global && Each.At.OffsetBytes &&
             followsElement(*Each.At.OffsetBytes) &&
             Each.At.OffsetBytes->strideOf(Counter).value_or(0).constant().value_or(0) != 0;
    });
  }

  void write(Draft &Edit) {
    Turns = parallelLoopOf(Kernel, Own.Head);
    requireAllThreads();
    requireOnlyElements(*Loop.getBody());
    requireSignedTurns();
    requireOwnBuffers();
    allowForTotals(Edit);
    for (const std::string &Each : Turns.Assumptions)
      Edit.assume(Each);

    const VarDecl &Variable = *Own.Head.Counter;
    const std::string Name = Variable.getNameAsString();
    const std::string Slot = Edit.freshName(Kernel.function(), "slot");
    const std::string Length = Edit.freshName(Kernel.function(), "chunk length");
    const std::string Start = operandTextOf(Code, *Own.Head.Start);
    // It counts from the start of the thread's own chunk, which other chunks lie before.
    const bool IsWide = Kernel.context().getTypeSize(Variable.getType()) > 32;
    const std::string Signed = IsWide ? "long long" : "int";
    const std::string Before = fmt::format("static_cast<{}>(threadIdx.x) * {}", Signed, Length);
    const std::string Setting = fmt::format(
        "const {} {} = {};\n", CountsElements ? typeTextOf(Code, Variable) : Signed, Name,
        Start == "0" ? Slot + " - " + Before : fmt::format("{} - {} + {}", Start, Before, Slot));
    const Stmt &Body = *Loop.getBody();
    const auto *Block = dyn_cast<CompoundStmt>(&Body);
    const std::string Work = textOf(Code, Block ? insideOf(Code, *Block)
                                                : withComments(Code, statementSpanOf(Code, Body)));
    Edit.replaceStatement(
        Kernel, Loop,
        fmt::format(
            "// The block's threads take the elements of all their chunks in turn, so that lanes "
            "use neighbours.\nconst {0} {1} = {2};\nfor ({0} {3} = threadIdx.x; {3} < "
            "static_cast<{0}>(blockDim.x) * {1}; {3} += blockDim.x) {{\n{4}{5}{6}\n}}",
            Signed, Length, lengthText(), Slot, Setting,
            Own.Limit
                ? fmt::format("if ({} >= {})\nbreak;\n", Name, operandTextOf(Code, *Own.Limit))
                : "",
            StringRef(Work).trim().str()));
    removeUnusedBound(Edit);
    Edit.advise(
        fmt::format("let the block's threads take the elements of the loop at line {} in turn: "
                    "start at threadIdx.x, and step by blockDim.x",
                    Kernel.lineOf(Loop)));
  }

private:
  bool isUniform(const Symbol &Factor) const {
    return Factor.Node && !Factor.IsLoaded && Flow.of(*Factor.Node).isUniformAlong(0) &&
           !Polynomial(Factor).uses(Counter) &&
           llvm::none_of(effectsOf(Kernel, Loop).Written, [&](const VarDecl *Each) {
             return Polynomial(Factor).uses(Symbol::of(*Each));
           });
  }

  /// True if it is the same in a turn of one thread as a whole chunk later in the thread before.
  bool followsElement(const Polynomial &Value) const {
    const std::optional<Polynomial> PerTurn = Value.strideOf(Counter);
    return PerTurn && Value.strideOf(Thread) == (CountsElements ? 0 : *PerTurn * Own.Length) &&
           llvm::all_of(Value.terms(), [&](const auto &Term) {
             return llvm::all_of(Term.first, [&](const Symbol &Each) {
               return Each == Thread || Each == Counter || isUniform(Each);
             });
           });
  }

  void requireAllThreads() const {
    const Effects Whole = effectsOf(Kernel, Kernel.body());
    const auto MayLeaveFirst = [&](const ReturnStmt *Each) {
      return statementSpanOf(Code, *Each) < statementSpanOf(Code, Loop) &&
             !Flow.controlOf(*Each).isUniformAlong(0);
    };
    if (!Flow.controlOf(Loop).isUniformAlong(0) || llvm::any_of(Whole.Returns, MayLeaveFirst) ||
        !followsElement(Own.Length) ||
        (Own.Limit && !followsElement(polynomialOf(Kernel, *Own.Limit))))
      throw Refusal(
          fmt::format("some of a block's threads may not run the loop at line {}, or not as far",
                      Kernel.lineOf(Loop)));
    if (effectsOf(Kernel, Loop).cooperates())
      throw Refusal(
          fmt::format("threads work together in the loop at line {}", Kernel.lineOf(Loop)));
  }

  /// Throws Refusal if Part depends on the thread or the turn other than through the element.
  void requireOnlyElements(const Stmt &Part) const {
    if (const auto *Value = dyn_cast<Expr>(&Part)) {
      const auto *Element = dyn_cast<ArraySubscriptExpr>(Value);
      const Address Place = Element ? addressOf(Kernel, *Element) : Address{};
      if ((Place.In == MemorySpace::Global && Place.OffsetBytes &&
           followsElement(*Place.OffsetBytes)) ||
          (Value->getType()->isIntegerType() && followsElement(polynomialOf(Kernel, *Value))))
        return;
      const VarDecl *Variable = isa<DeclRefExpr>(Value) ? variableOf(*Value) : nullptr;
      const DeclStmt *Declared = Variable ? Kernel.declarationOf(*Variable) : nullptr;
      const bool IsThreadsOwn =
          Variable && !(Declared && contains(*Loop.getBody(), *Declared)) &&
          !llvm::is_contained(effectsOf(Kernel, *Loop.getBody()).Written, Variable) &&
          (Variable == Own.Head.Counter || !Flow.of(*Variable).isUniformAlong(0));
      if (IsThreadsOwn || builtinOf(*Value) == ThreadIndex ||
          effectsOf(Kernel, Part).HiddenBuiltins.contains(ThreadIndex))
        throw Refusal(
            fmt::format("line {} depends on which thread takes an element", Kernel.lineOf(Part)));
    }
    for (const Stmt *Each : partsOf(Part))
      requireOnlyElements(*Each);
  }

  /// The counter becomes negative for an earlier chunk, which a narrow unsigned value cannot hold.
  void requireSignedTurns() const {
    for (const Expr *Each : allIn<Expr>(*Loop.getBody()))
      if (!CountsElements && isa<BinaryOperator, ExplicitCastExpr>(Each) &&
          Each->getType()->isUnsignedIntegerType() && !Each->getType()->isBooleanType() &&
          Kernel.context().getTypeSize(Each->getType()) < 64) {
        const Polynomial Value = polynomialOf(Kernel, *Each);
        if (Value.strideOf(Counter).value_or(0) != 0 && !followsElement(Value))
          throw Refusal(
              fmt::format("line {} counts the turn as an unsigned number", Kernel.lineOf(*Each)));
      }
  }

  /// A thread's other code may count on the order of its own accesses.
  void requireOwnBuffers() {
    for (const MemoryAccess &Other : visibleAccessesOf(Kernel, Kernel.body()))
      for (const MemoryAccess &Each : Turns.Accesses)
        if (!contains(Loop, Other.Via ? *Other.Via : *Other.Node) &&
            meetInBuffer(Kernel, Each, Other, Turns.Assumptions))
          throw Refusal(fmt::format("the code round the loop at line {} uses {} too",
                                    Kernel.lineOf(Loop), Each.At.Name));
  }

  /// Each thread's sum changes. That is harmless if the kernel goes on to add them all up.
  void allowForTotals(Draft &Edit) const {
    const Effects Whole = effectsOf(Kernel, Kernel.body());
    const auto IsRealAtomic = [](const MemoryAccess &Each) {
      return Each.Kind == MemoryAccess::Atomic && !Each.Type->isIntegerType();
    };
    if (llvm::any_of(Turns.Accesses, IsRealAtomic))
      Edit.loosen(FixClass::Rounding);
    if (!Turns.combines())
      return;
    const auto IsCommon = [&](const MemoryAccess &Each) {
      const Stmt &Where = Each.Via ? *Each.Via : *Each.Node;
      return !Each.writes() || Each.At.In != MemorySpace::Global || contains(Loop, Where) ||
             (Each.At.OffsetBytes && !Each.At.OffsetBytes->uses(Thread) &&
              (Each.Kind == MemoryAccess::Atomic || Whole.cooperates()));
    };
    if (!Turns.Stored.empty() || !llvm::all_of(Whole.Accesses, IsCommon) ||
        llvm::any_of(Turns.Accumulators, [](auto &Each) { return Each.Choice.has_value(); }))
      throw Refusal(
          fmt::format("each thread needs the result of its own chunk of the loop at line {}",
                      Kernel.lineOf(Loop)));
    for (const Accumulator &Each : Turns.Accumulators) {
      Edit.assume(
          fmt::format("only the block's total of {} matters, not each thread's share", Each.Name));
      if (!Kernel.context().getBaseElementType(Each.Type)->isIntegerType())
        Edit.loosen(FixClass::Rounding);
    }
  }

  /// As the kernel spells it somewhere ahead of the loop's body.
  std::string lengthText() const {
    for (const Expr *Root : {&bare(*Own.Head.Bound), &definitionOf(Kernel, *Own.Head.Bound),
                             &definitionOf(Kernel, *Own.Head.Start)})
      for (const Expr *Each : allIn<Expr>(*Root))
        if (Each->getType()->isIntegerType() && polynomialOf(Kernel, *Each) == Own.Length &&
            findSpan(Code, Each->getSourceRange()))
          return textOf(Code, *Each);
    throw Refusal("the length of a chunk is written nowhere");
  }

  void removeUnusedBound(Draft &Edit) const {
    const VarDecl *Bound = variableOf(*Own.Head.Bound);
    const DeclStmt *Declared = Bound ? Kernel.declarationOf(*Bound) : nullptr;
    if (Declared && Declared->isSingleDecl() && Kernel.mentionsOf(*Bound).size() == 1 &&
        polynomialOf(Kernel, *Own.Head.Bound) != Own.Length)
      Edit.removeStatement(Kernel, *Declared);
  }

  const KernelCode &Kernel;
  const Survey &Code;
  const Dependence Flow;
  const Chunk &Own;
  const ForStmt &Loop;
  const Symbol Thread, Counter;
  const bool CountsElements; ///< The counter starts at the chunk, as against anew in each thread.
  ParallelLoop Turns;
};

} // namespace

void dealChunks(const KernelCode &Kernel, Offers &Out) {
  for (const ForStmt *Loop : allIn<ForStmt>(Kernel.body())) {
    const std::optional<CountedLoop> Head = countedLoopOf(Kernel, *Loop);
    const std::optional<Chunk> Own = Head ? chunkOf(Kernel, *Head) : std::nullopt;
    if (!Own || !Kernel.concerns(*Loop) || !Kernel.loopsAround(*Loop).empty())
      continue;
    const int64_t Turns = Own->Length.observedValue(Kernel).value_or(8);
    Dealer Deal(Kernel, *Own);
    if (Turns >= FewestTurns && Deal.walksMemory())
      Out.add(fmt::format("line={}", Kernel.lineOf(*Loop)), [&](Draft &Edit) {
        Deal.write(Edit);
        Edit.promise(Turns >= 8 ? 2.5 : 1.3);
      });
  }
}

} // namespace gpuopt::transform
