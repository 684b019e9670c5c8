/// Runs a loop in batches of turns, and issues each batch's loads before its first turn.
#include "clang_plugin/transforms/launch/BoundsText.h"
#include "clang_plugin/transforms/serial/Lookahead.h"
#include "clang_plugin/transforms/serial/Pragmas.h"

#include <list>

namespace gpuopt::transform {
namespace {
using namespace serial;

/// A thread may have 64 registers before fewer than 1024 threads fit on a multiprocessor.
constexpr unsigned MostWordsInFullCard = 32;
/// Where threads are few, registers are plentiful.
constexpr unsigned MostWords = 128;
/// The body is copied for each turn of a batch, and must still fit the instruction cache.
constexpr size_t MostNodesInBatch = 6000;
/// About ten lines.
constexpr size_t MostNodesToRepeat = 400;
/// In this time a thread waits for DRAM some hundred times.
constexpr double LongLoopUs = 100;
/// A kernel that uses this share of any one resource is not held up by waiting for loads.
constexpr double AtARoof = 0.8;

/// The loop's head, if its batches are to be whole ones, with no test in each turn. A test costs a
/// lone warp about 25 cycles. The price is a second copy of the body, for the last turns.
std::optional<CountedLoop> headForWholeBatches(const Lookahead &Plan, unsigned Turns) {
  const KernelCode &Kernel = Plan.Turn.kernel();
  const std::optional<CountedLoop> Counted = countedLoopOf(Kernel, Plan.Turn.loop());
  if (!Counted || Plan.EndsOnData || Plan.Exits.size() > 1 || Counted->Test == BO_NE ||
      Counted->CountsDown != (Counted->Test == BO_GT || Counted->Test == BO_GE) ||
      !Counted->Bound->getType()->isIntegerType() ||
      llvm::any_of(Plan.Turn.jumps(), llvm::IsaPred<BreakStmt>) ||
      !Plan.Turn.effects().Barriers.empty() || !Plan.Turn.effects().WarpOperations.empty() ||
      llvm::any_of(declaredIn(Plan.Turn.body()), std::mem_fn(&VarDecl::isStaticLocal)) ||
      allIn<Stmt>(Plan.Turn.body()).size() > MostNodesToRepeat)
    return std::nullopt;
  const std::optional<int64_t> Seen = Counted->observedTurns(Kernel);
  // A loop whose length is not known may be too short for a whole batch.
  const bool IsLong = Seen ? *Seen >= 2 * Turns || *Seen % Turns == 0
                           : Kernel.seen() && Kernel.seen()->TimeUs >= LongLoopUs;
  return IsLong ? Counted : std::nullopt;
}

/// Writes one loop in batches.
class BatchWriter {
public:
  BatchWriter(const Lookahead &Plan, Draft &Edit, std::string Batch, unsigned Turns)
      : Plan(Plan), Turn(Plan.Turn), Kernel(Turn.kernel()), Code(Kernel.survey()), Edit(Edit),
        Inside(Code), Batch(std::move(Batch)), Counted(headForWholeBatches(Plan, Turns)),
        StopsShort(Plan.EndsOnData || llvm::any_of(Turn.jumps(), llvm::IsaPred<BreakStmt>)),
        Slot((StopsShort ? Edit : Inside).freshName(*Kernel.functionOf(Turn.loop()), "turn")) {
    for (const Fetch &Each : Plan.Fetches)
      Arrays.push_back(fresh(bufferNameOf(*Each.Uses.front()) + " ahead"));
    for (const Stepper &Each : Plan.Steppers)
      Scouts.push_back(fresh("next " + Each.Variable->getName().trim('_').str()));
  }

  void write() {
    std::string Loads;
    unsigned Rounds = 0;
    for (const auto &[Each, Array] : llvm::zip(Plan.Fetches, Arrays)) {
      Loads += fmt::format("{} {}[{}];\n", valueTypeTextOf(Kernel, Each.node()), Array, Batch);
      Rounds = std::max(Rounds, Each.Round + 1);
    }
    for (unsigned Round = 0; Round < Rounds; ++Round)
      Loads += roundText(Round);

    const Copy Fed = withFetchedValues();
    const std::string Test =
        Counted ? "" : "if (" + testText(*Turn.condition(), false, Fed) + ") break;\n";
    const std::string Turns =
        batchLoopText(Turn.increment() ? ", " + textOf(Code, *Turn.increment()) : "",
                      Test + bodyText(Fed) + "\n");
    const std::string GoesOn = StopsShort ? Slot + " == " + Batch : textOf(Code, *Turn.condition());
    const std::string Start =
        Turn.start() ? StringRef(textOf(Code, *Turn.start())).rtrim("; ").str() : "";
    Edit.replaceStatement(Kernel, Turn.loop(),
                          fmt::format("{}{} {{\n{}{}{}}}",
                                      StopsShort ? fmt::format("int {} = {};\n", Slot, Batch) : "",
                                      Start.empty() ? "while (" + GoesOn + ")"
                                                    : fmt::format("for ({}; {};)", Start, GoesOn),
                                      Counted ? tailText() : "", Loads, Turns));
    Plan.Assumed.stateIn(Edit);
  }

private:
  std::string fresh(const std::string &Words) {
    return Inside.freshName(*Kernel.functionOf(Turn.loop()), Words);
  }

  std::string slotOf(const Fetch &Each) const {
    return Arrays[&Each - Plan.Fetches.data()] + "[" + Slot + "]";
  }

  std::string bodyText(const Copy &Changes) const {
    const auto *Block = dyn_cast<CompoundStmt>(&Turn.body());
    const Span Bytes =
        Block ? insideOf(Code, *Block) : withComments(Code, statementSpanOf(Code, Turn.body()));
    return StringRef(Changes.text(Bytes)).trim().str();
  }

  /// The old loop, for when less than a batch is left. The distance to the bound cannot overflow.
  std::string tailText() const {
    const std::string Counter = Counted->Counter->getNameAsString();
    const std::string Bound = operandTextOf(Code, *Counted->Bound);
    const bool IsZero = Bound == "0" && Counted->CountsDown;
    const bool Includes = Counted->Test == BO_LE || Counted->Test == BO_GE;
    const std::string Reach = Counted->Step
                                  ? fmt::format("{} ({} - 1LL) * {}", Includes ? "<" : "<=", Batch,
                                                operandTextOf(Code, *Counted->Step))
                                  : "< " + Batch + (Includes ? " - 1" : "");
    return fmt::format("if ({} {}) {{\nfor (; {}; {}) {{\n{}\n}}\nbreak;\n}}\n",
                       IsZero                ? Counter
                       : Counted->CountsDown ? Counter + " - " + Bound
                                             : Bound + " - " + Counter,
                       Reach, textOf(Code, *Turn.condition()), textOf(Code, *Turn.increment()),
                       bodyText(Copy(Kernel)));
  }

  std::string batchLoopText(const std::string &Steps, const std::string &Body) const {
    return fmt::format("#pragma unroll\nfor ({0}{1} = 0; {1} < {2}; ++{1}{3}) {{\n{4}}}\n",
                       StopsShort ? "" : "int ", Slot, Batch, Steps, Body);
  }

  /// Condition, or its negation.
  std::string testText(const Expr &Condition, bool Holds, Copy Changes) const {
    const auto *Both = dyn_cast<BinaryOperator>(Condition.IgnoreImplicit());
    const std::optional<Span> Operator = Both && !Both->getOperatorLoc().isMacroID()
                                             ? findSpan(Code, Both->getOperatorLoc())
                                             : std::nullopt;
    // With a NaN, neither a comparison nor its opposite holds.
    const bool Flips = !Holds && Operator && Both->isComparisonOp() &&
                       !Both->getLHS()->getType()->isFloatingType();
    if (Flips)
      Changes.replace(*Operator, BinaryOperator::getOpcodeStr(
                                     BinaryOperator::negateComparisonOp(Both->getOpcode()))
                                     .str());
    const std::string Text = Turn.standaloneTextOf(Condition, Changes);
    return Holds || Flips ? Text : "!(" + Text + ")";
  }

  std::string fetchText(const Fetch &Each, const Copy &Ahead) const {
    std::vector<std::string> Tests;
    for (const Guard &Around : Each.Guards) {
      const auto *Both = dyn_cast<BinaryOperator>(Around.Condition->IgnoreImplicit());
      const bool Binds = Each.Guards.size() == 1 || !Around.Holds ||
                         (Both && (Both->isComparisonOp() || Both->getOpcode() == BO_LAnd));
      const std::string Test = testText(*Around.Condition, Around.Holds, Ahead);
      Tests.push_back(Binds ? Test : "(" + Test + ")");
    }
    return fmt::format("{}{} = {};\n",
                       Tests.empty() ? "" : "if (" + llvm::join(Tests, " && ") + ") ", slotOf(Each),
                       Turn.standaloneTextOf(Each.node(), Ahead));
  }

  /// A loop that goes through the batch's turns on copies of the steppers, and only loads.
  std::string roundText(unsigned Round) {
    Copy Ahead(Kernel);
    for (const auto &[Each, Scout] : llvm::zip(Plan.Steppers, Scouts))
      Ahead.rename(*Each.Variable, Scout);
    for (const Fetch &Each : Plan.Fetches)
      for (const MemoryAccess *Use : Each.Uses)
        if (Each.Round < Round && !Use->writes())
          Ahead.replace(*Use->Node, slotOf(Each));

    std::vector<std::pair<const Stmt *, std::string>> Lines;
    for (const Exit &Each : Plan.Exits)
      if (!Counted)
        Lines.emplace_back(
            Each.Condition,
            fmt::format("if ({}) break;\n", testText(*Each.Condition, Each.EndsIf, Ahead)));
    for (const Fetch &Each : Plan.Fetches)
      if (Each.Round == Round)
        Lines.emplace_back(&Each.node(), fetchText(Each, Ahead));
    std::string Text;
    for (const auto &[Each, Scout] : llvm::zip(Plan.Steppers, Scouts)) {
      if (llvm::none_of(Lines, [&](auto &Line) { return StringRef(Line.second).contains(Scout); }))
        continue;
      const std::string Type = Each.Variable->getType()->isPointerType()
                                   ? "auto "
                                   : typeTextOf(Code, *Each.Variable) + " ";
      Text += fmt::format("{}{} = {};\n", Declared.insert(Scout).second ? Type : "", Scout,
                          Each.Variable->getNameAsString());
      Lines.emplace_back(Each.Step, Turn.standaloneTextOf(*Each.Step, Ahead) + ";\n");
    }
    std::ranges::stable_sort(Lines, [&](auto &First, auto &Second) {
      return Turn.precedes(*First.first, *Second.first);
    });
    return Text + batchLoopText("", llvm::join(llvm::make_second_range(Lines), ""));
  }

  Copy withFetchedValues() const {
    Copy Fed(Kernel);
    for (const Fetch &Each : Plan.Fetches)
      for (const MemoryAccess *Use : Each.Uses) {
        if (!Use->writes()) {
          Fed.replace(*Use->Node, slotOf(Each));
          continue;
        }
        const auto &Update = cast<CompoundAssignOperator>(Turn.momentOf(*Use));
        Fed.replace(spanOf(Code, Update.getOperatorLoc()),
                    fmt::format("= {} {}", slotOf(Each), Update.getOpcodeStr().drop_back().str()));
        const Expr &Operand = *Update.getRHS();
        const auto *Both = dyn_cast<BinaryOperator>(Operand.IgnoreImplicit());
        const bool Binds =
            Both && Both->isMultiplicativeOp() &&
            (Update.getOpcode() == BO_AddAssign || Update.getOpcode() == BO_SubAssign);
        if (!Binds && operandTextOf(Code, Operand) != textOf(Code, Operand))
          Fed.replace(spanOf(Code, Operand.getSourceRange()).start(), "(")
              .replace(spanOf(Code, Operand.getSourceRange()).end(), ")");
      }
    return Fed;
  }

  const Lookahead &Plan;
  const LoopTurn &Turn;
  const KernelCode &Kernel;
  const Survey &Code;
  Draft &Edit;
  /// Only gives the names that last as long as the loop, which other loops may reuse.
  Draft Inside;
  const std::string Batch;
  const std::optional<CountedLoop> Counted; ///< Set if all batches are whole.
  /// A break, or a test of loaded data, ends the outer loop by leaving the batch unfinished.
  const bool StopsShort;
  const std::string Slot;
  std::vector<std::string> Arrays; ///< One for each fetch.
  std::vector<std::string> Scouts; ///< One for each stepper: its copy that runs ahead.
  std::set<std::string> Declared;
};

/// True if the compiler will unroll it wholly or has been told not to, or if it runs the last turns
/// after some batches.
bool isSettled(const KernelCode &Kernel, const Stmt &Loop) {
  constexpr int64_t FewTurns = 8;
  const std::optional<CountedLoop> Counted = countedLoopOf(Kernel, Loop);
  if (Counted && Counted->constantTurns(Kernel).value_or(INT64_MAX) <= FewTurns)
    return true;
  const std::vector<const Stmt *> Beside = statementsOf(*Kernel.parentOf(Loop));
  if (isa<ForStmt>(Loop) && !cast<ForStmt>(Loop).getInit() && Beside.size() == 2 &&
      isa<BreakStmt>(Beside[1]))
    return true;
  const LoopHintAttr *Pragma = unrollPragmaOf(Kernel, Loop);
  if (!Pragma)
    return false;
  if (Pragma->getState() == LoopHintAttr::Disable)
    return true;
  if (Pragma->getValue())
    return constantOf(*Pragma->getValue(), Kernel.context()) == 1;
  const auto *For = dyn_cast<ForStmt>(&Loop);
  const auto *Test = For ? dyn_cast_or_null<BinaryOperator>(For->getCond()) : nullptr;
  return Test && constantOf(*Test->getRHS(), Kernel.context());
}

/// The launch's threads, over those that the card holds at once.
double loadOf(const Observed &Seen) {
  const double Room = 1.0 * Seen.Gpu.Multiprocessors * Seen.Gpu.ThreadsPerMultiprocessor;
  return static_cast<double>(volume(Seen.Launch.Grid) * volume(Seen.Launch.Block)) /
         std::max(Room, 1.0);
}

/// The largest batch that is worth trying.
unsigned largestBatchOf(const Lookahead &Plan, bool HasFewThreads) {
  const KernelCode &Kernel = Plan.Turn.kernel();
  // Counted by values, not bytes, so that every instance of a template comes to the same.
  uint64_t Most = (HasFewThreads ? MostWords : MostWordsInFullCard) / Plan.Fetches.size();
  Most = std::min(Most, MostNodesInBatch / allIn<Stmt>(Plan.Turn.body()).size());
  if (const std::optional<CountedLoop> Counted = countedLoopOf(Kernel, Plan.Turn.loop()))
    if (const std::optional<int64_t> Turns = Counted->observedTurns(Kernel))
      Most = std::min(Most, std::bit_ceil<uint64_t>(*Turns));
  return std::bit_floor(std::min<uint64_t>(Most, Lookahead::MostTurns));
}

void writeBatches(const KernelCode &Kernel, const std::vector<const Lookahead *> &Plans,
                  unsigned Turns, Draft &Edit) {
  std::map<const FunctionDecl *, std::string> Constants;
  llvm::SetVector<std::string, std::vector<std::string>, std::set<std::string>> Buffers;
  for (const Lookahead *Plan : Plans) {
    const FunctionDecl &Owner = *Kernel.functionOf(Plan->Turn.loop());
    if (!Constants.contains(&Owner)) {
      Constants[&Owner] = Draft(Kernel.survey()).freshName(Owner, "load batch");
      const Stmt &First = **llvm::find_if(statementsOf(*Owner.getBody()), [&](const Stmt *Each) {
        return contains(*Each, Plan->Turn.loop());
      });
      Edit.addBefore(Kernel, First,
                     fmt::format("// This many turns' loads are issued together, so that they wait "
                                 "for memory once.\nconstexpr int {} = {};",
                                 Constants[&Owner], Turns));
    }
    BatchWriter(*Plan, Edit, Constants[&Owner], Turns).write();
    for (const Fetch &Each : Plan->Fetches)
      Buffers.insert(bufferNameOf(*Each.Uses.front()));
  }
  Edit.advise(fmt::format("load {} for {} turns of the loop at once, before the first of them runs",
                          llvm::join(Buffers, ", "), Turns));
}

} // namespace

void loadAhead(const KernelCode &Kernel, Offers &Out) {
  const Observed *Seen = Kernel.seen();
  if (Seen && Seen->Utilisation >= AtARoof)
    return;
  const bool HasFewThreads = Seen && loadOf(*Seen) < 0.25;
  const Overlaps Memory(Kernel);
  std::list<Lookahead> Plans;
  unsigned Largest = 0;
  for (const Stmt *Loop : editableLoopsOf(Kernel)) {
    if (isSettled(Kernel, *Loop) || hasHiddenPragma(Kernel, *Loop))
      continue;
    const Lookahead &Plan = Plans.emplace_back(Kernel, Memory, *Loop);
    const unsigned Own = Plan.Fetches.empty() ? 0 : largestBatchOf(Plan, HasFewThreads);
    Largest = std::max(Largest, Own);
    if (Own < 2)
      Plans.pop_back();
  }
  if (Plans.empty() && Kernel.lead())
    throw Refusal("no load's address is known some turns ahead, and safe from the loop's stores");
  // With few threads, only a deep batch hides the wait. With many, registers are dear.
  const unsigned Deepest = HasFewThreads ? Largest : std::min(Largest, 8U);
  for (unsigned Turns = Deepest; Turns >= 2 && Turns * (HasFewThreads ? 4 : 2) >= Deepest;
       Turns /= 2) {
    std::vector<const Lookahead *> Chosen;
    for (const Lookahead &Each : Plans)
      if (2 * largestBatchOf(Each, HasFewThreads) >= Turns)
        Chosen.push_back(&Each);
    Out.add(fmt::format("batch={}", Turns), [&](Draft &Edit) {
      writeBatches(Kernel, Chosen, Turns, Edit);
      keepLaunchable(Kernel, Edit);
      const bool Waits = Seen && Seen->isNearNoRoof();
      Edit.promise(HasFewThreads ? 1.5 + Turns / 16.0 : Waits ? 1.25 : 1.04);
    });
  }
}

} // namespace gpuopt::transform
