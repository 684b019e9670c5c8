#include "clang_plugin/transforms/tiling/TileWriter.h"

#include "clang_plugin/transforms/tiling/Phase.h"

namespace gpuopt::transform::tiling {
namespace {
/// A thread's neighbouring outputs come in groups of this many, so that one wide load of shared
/// memory serves a group, and a warp's loads meet in no bank.
constexpr unsigned GroupSize = 4;

/// The new names along the columns or the rows.
struct AxisNames {
  std::string Size;      ///< Of the tile.
  std::string PerThread; ///< Empty if a thread has one output.
  std::string First;     ///< The block's first coordinate.
  std::string Place;     ///< In the tile.
  std::string Output;    ///< Counts a thread's outputs.
  std::string Extent;    ///< Empty if the kernel's own guard is enough.
  std::string Own;       ///< The thread's place among those of its block.
  std::string Uses;      ///< The thread's own part of the next flags.
  std::string Used;      ///< Shared flags, if the guards cannot tell what may be loaded.

  std::string coordinate() const { return First + " + " + Place; }
  std::string bound() const { return Extent.empty() ? "" : coordinate() + " < " + Extent; }
};

class Writer {
public:
  Writer(const TilePlan &Plan, const TileShape &Shape, Draft &Edit)
      : Plan(Plan), Kernel(Plan.Kernel), Known(Plan.known()), Shape(Shape), Edit(Edit),
        Shared{Kernel, Known}, Axes(Plan.Points.Axes.size()) {
    chooseNames();
    Plan.Points.substitute(Shared.Text, {Axes.front().coordinate(), Axes.back().coordinate()});
    for (const auto &[Each, Names] : llvm::zip(Plan.Points.Axes, Axes))
      if (Each.Counter)
        Shared.Given[Each.Counter] = Names.coordinate();
    for (const CountedLoop &Each : Plan.Around)
      Shared.Outer.insert(Each.Counter);
    for (const VarDecl *Each : Plan.State) {
      Shared.Text.rename(*Each, Each->getNameAsString() + Subscripts);
      Shared.Outer.insert(Each);
    }
  }

  std::string body() {
    // In order, since a comment goes where its statement is first written.
    std::string Text = declarations();
    Text += "\n" + prologue();
    Text += "\n" + loop();
    return Text + "\n" + epilogue();
  }

private:
  std::string name(std::string_view Words) { return Edit.freshName(Kernel.function(), Words); }

  /// A wide load of shared memory serves twice as many lanes at once if they agree in pairs.
  bool pairsLanes() const {
    return Axes.size() == 2 && Shape.Threads[0] == 16 && Shape.Outputs[0] > 1;
  }

  void chooseNames() {
    Below = Plan.Points.relaunch(Edit, Shape.Threads, {Shape.covered(0), Shape.covered(1)});
    for (const auto &[Index, Names] : llvm::enumerate(Axes)) {
      const std::string Line = Axes.size() == 1 ? "output" : Index == 0 ? "column" : "row";
      Names = {.Size = name("tile " + Line + "s"),
               .First = name("first " + Line),
               .Place = name("local " + Line),
               .Extent = Below.OfAxes[Index],
               .Own = pairsLanes()
                          ? name("thread " + Line)
                          : Builtin{Builtin::ThreadIdx, static_cast<unsigned>(Index)}.spelling()};
      if (Shape.Outputs[Index] > 1) {
        Names.PerThread = name(Line + "s per thread");
        Names.Output = name(Index == 0 ? "v" : "u");
        Subscripts.insert(0, "[" + Names.Output + "]");
        Dimensions.insert(0, "[" + Names.PerThread + "]");
      }
      if (!Plan.HasSeparateGuards &&
          llvm::any_of(Plan.Tiles, [&](const Tile &Each) { return Each.Axis == Index; })) {
        Names.Used = name("is " + Line + " used");
        Names.Uses = name("uses " + Line);
      }
    }
    TileTurns = name("tile depth");
    BlockThreads = name("block threads");
    Thread = Axes.size() == 1 ? "threadIdx.x" : name("thread");
    FirstTurn = name("first " + Plan.Loop.Counter->getNameAsString());
    Turn = name("step");
    Turns = name("steps");
    NextTurns = Shape.Prefetches ? name("next steps") : Turns;
    Part = name("part");
    if (!Plan.IsHarmless || !Plan.HasPureGuards)
      Active = name("is active");
    for (const Tile &Each : Plan.Tiles) {
      NameOf[&Each] = name(wordsOf(Each.First.At) + " tile");
      if (Shape.Prefetches && Each.Axis)
        NextOf[&Each] = name(wordsOf(Each.First.At) + " next");
    }
    for (const Element &Each : Plan.Sums)
      NameOf[&Each] = name(wordsOf(Each.First.At) + " value");
  }

  std::string declarations() {
    std::string Text =
        fmt::format("// The block stages what its threads read in shared memory, {} steps "
                    "at a time{}.\n",
                    Shape.Turns,
                    Subscripts.empty() ? ""
                                       : ",\n// and each thread keeps several "
                                         "outputs in registers");
    std::vector<std::string> Sizes, Outputs;
    for (unsigned Axis = Axes.size(); Axis-- > 0;) {
      Sizes.push_back(fmt::format("{} = {}", Axes[Axis].Size, Shape.covered(Axis)));
      if (!Axes[Axis].PerThread.empty())
        Outputs.push_back(fmt::format("{} = {}", Axes[Axis].PerThread, Shape.Outputs[Axis]));
    }
    Outputs.push_back(fmt::format("{} = {}", BlockThreads, Shape.Threads[0] * Shape.Threads[1]));
    Text += fmt::format("constexpr int {}, {} = {};\nconstexpr int {};\n", llvm::join(Sizes, ", "),
                        TileTurns, Shape.Turns, llvm::join(Outputs, ", "));
    Text += Plan.Points.assertions();
    Phase Uniform(Shared);
    for (const Step &Each : Plan.Flat.Before)
      if (Each.Kind == Step::Move || (Each.Kind == Step::Declare &&
                                      (!Each.Variable || Known.variationOf(*Each.Variable) == 0))) {
        Uniform.add(Each);
        Shared.Outer.insert(Each.Variable);
      }
    Text += Uniform.text();
    for (const Tile &Each : Plan.Tiles) {
      const unsigned Padding = Shape.paddingOf(Each);
      Text +=
          fmt::format("__shared__ __align__(16) {} {}[{}]{};\n", elementTypeOf(Kernel, Each.First),
                      NameOf.at(&Each), TileTurns,
                      !Each.Axis     ? ""
                      : Padding == 0 ? fmt::format("[{}]", Axes[*Each.Axis].Size)
                                     : fmt::format("[{} + {}]", Axes[*Each.Axis].Size, Padding));
    }
    if (Axes.size() == 2)
      Text += fmt::format("const int {} = threadIdx.y * blockDim.x + threadIdx.x;\n", Thread);
    if (pairsLanes())
      Text += fmt::format(
          "// Lanes read the tiles in pairs, which shared memory serves twice as fast.\n"
          "const int {1} = {0} % 32 / 4 * 2 + {0} % 2;\n"
          "const int {2} = {0} / 32 * 2 + {0} / 2 % 2;\n",
          Thread, Axes[0].Own, Axes[1].Own);
    for (const auto &[Each, Names] : llvm::zip(Plan.Points.Axes, Axes))
      Text += fmt::format("const int {} = {} * {};\n", Names.First,
                          Builtin{Builtin::BlockIdx, Each.GridAxis}.spelling(), Names.Size);
    for (const VarDecl *Each : Plan.State)
      Text += declaratorOf(Kernel, *Each, Each->getNameAsString() + Dimensions) + " = {};\n";
    for (const Element &Each : Plan.Sums)
      Text += fmt::format("{} {}{} = {{}};\n", elementTypeOf(Kernel, Each.First), NameOf.at(&Each),
                          Dimensions);
    if (!Active.empty())
      Text += fmt::format("bool {}{} = {{}};\n", Active, Dimensions);
    return Text + usedFlags();
  }

  std::string usedFlags() {
    std::string Text;
    for (const AxisNames &Each : Axes)
      if (!Each.Used.empty())
        Text += fmt::format("__shared__ int {0}[{1}];\n"
                            "for (int {2} = {3}; {2} < {1}; {2} += {4})\n{0}[{2}] = 0;\n",
                            Each.Used, Each.Size, Each.Place, Thread, BlockThreads);
    return Text.empty()
               ? ""
               : "// Only what an output reads may be loaded.\n" + Text + "__syncthreads();\n";
  }

  std::string placeAlong(unsigned Axis) const {
    const AxisNames &Names = Axes[Axis];
    const std::string &Own = Names.Own;
    if (Names.PerThread.empty())
      return Own;
    if (Axes.size() == 1)
      return fmt::format("{} * {} + {}", Names.Output, BlockThreads, Own);
    if (Axis == 1 || Shape.Outputs[Axis] <= GroupSize)
      return fmt::format("{} * {} + {}", Own, Names.PerThread, Names.Output);
    return fmt::format("({0} / {1} * ({2} / {3}) + {4}) * {1} + {0} % {1}", Names.Output, GroupSize,
                       Names.Size, Names.PerThread, Own);
  }

  static std::string outputLoopOf(const AxisNames &Names) {
    return Names.PerThread.empty()
               ? ""
               : fmt::format("#pragma unroll\nfor (int {0} = 0; {0} < {1}; ++{0})\n", Names.Output,
                             Names.PerThread);
  }

  std::string forEachOutput(std::string Text) const {
    for (const auto &[Axis, Names] : llvm::enumerate(Axes))
      if (StringRef(Text).contains(Names.Place))
        Text = fmt::format("const int {} = {};\n{}", Names.Place, placeAlong(Axis), Text);
    std::string Heads;
    for (const AxisNames &Names : llvm::reverse(Axes))
      Heads += outputLoopOf(Names);
    return Heads + "{\n" + Text + "}\n";
  }

  void addBounds(Phase &Into) const {
    Into.addFirstGuard(llvm::join(
        Plan.Points.testsOf(Below, {Axes.front().coordinate(), Axes.back().coordinate()}), " && "));
  }

  /// In place of the declaration of a variable that each output keeps.
  std::string startOfState(const Step &Each) const {
    const std::string Name = Each.Variable->getNameAsString() + Subscripts;
    const auto *List = dyn_cast_or_null<InitListExpr>(Each.Value ? &bare(*Each.Value) : nullptr);
    if (!Each.Value || (List && List->getNumInits() == 0))
      return "";
    if (!Each.Variable->getType()->isArrayType() &&
        (Each.Variable->getInitStyle() != VarDecl::CallInit ||
         Each.Variable->getType()->isScalarType()))
      return fmt::format("{} = {};", Name, Shared.Text.text(*Each.Value));
    if (!List || !List->getInit(0)->getType()->isScalarType())
      throw Refusal("the first value of " + Each.Variable->getNameAsString() +
                    " cannot be assigned");
    std::vector<std::string> Lines;
    for (const auto &[Index, Value] : llvm::enumerate(List->inits()))
      Lines.push_back(fmt::format("{}[{}] = {};", Name, Index, Shared.Text.text(*Value)));
    return llvm::join(Lines, "\n");
  }

  /// The sum, if Each is the last step and only sets or scales it, as `c[i] = 0` does.
  const Element *sumStartedBy(const Step &Each) const {
    const auto *Setting = dyn_cast<BinaryOperator>(Each.Code);
    const bool IsLast =
        llvm::all_of(llvm::drop_begin(Plan.Flat.Before, &Each - Plan.Flat.Before.data() + 1),
                     [](const Step &Later) { return Later.Kind == Step::Declare && !Later.Value; });
    if (!IsLast || Each.Kind != Step::Run || Each.Value || !Setting || !Setting->isAssignmentOp() ||
        Plan.Points.RunOnce.contains(Setting) || Plan.Sums.size() != 1)
      return nullptr;
    const Address Target = addressOf(Kernel, *Setting->getLHS());
    const MemoryAccess &Sum = Plan.Sums[0].First;
    return Target.Name == Sum.At.Name && Target.OffsetBytes == Sum.At.OffsetBytes &&
                   Kernel.context().hasSameType(Setting->getLHS()->getType(), Sum.Type)
               ? Plan.Sums.data()
               : nullptr;
  }

  std::string loadOf(const Element &Sum) const {
    return fmt::format("{}{} = {};", NameOf.at(&Sum), Subscripts,
                       Shared.Text.text(*Sum.First.Node));
  }

  bool isRepeatable(const Step &Each) const {
    return Each.Kind != Step::Run && Each.Kind != Step::Guard &&
           (!Each.Variable || !Each.Value || Known.variationOf(*Each.Variable));
  }

  std::string prologue() {
    Variables Needed;
    const Element *Started = nullptr;
    for (const Step &Each : Plan.Flat.Before) {
      const Element *Sum = sumStartedBy(Each);
      const auto *Setting = Sum ? cast<BinaryOperator>(Each.Code) : nullptr;
      Started = Setting && !Setting->isCompoundAssignmentOp() ? Sum : Started;
      if (!isRepeatable(Each))
        Known.addNeeds(Each, Needed, Setting ? Nodes{Setting->getLHS()} : Nodes{});
    }
    for (const Element &Each : Plan.Sums)
      if (&Each != Started)
        Known.addNeeds(*Each.First.Node, Needed);

    Phase Out(Shared);
    for (const Step &Each : Plan.Flat.Before) {
      if (Each.Kind == Step::Declare && llvm::is_contained(Plan.State, Each.Variable)) {
        Out.add(Each, startOfState(Each));
      } else if (isRepeatable(Each)) {
        Out.addIfNeeded(Each, Needed);
      } else if (Plan.Points.RunOnce.contains(Each.Code)) {
        Out.add(Each,
                fmt::format("if ({} == 0) {{\n{}\n}}", Shared.Given.at(Plan.Points.LiftedCounter),
                            Shared.Text.statement(*Each.Code)));
      } else if (const Element *Sum = sumStartedBy(Each)) {
        if (Sum != Started)
          Out.add(loadOf(*Sum));
        Started = Sum;
        Out.add(Each, Copy(Shared.Text)
                          .replace(*cast<BinaryOperator>(Each.Code)->getLHS(),
                                   NameOf.at(Sum) + Subscripts)
                          .statement(*Each.Code));
      } else {
        Out.add(Each);
      }
    }
    for (const Element &Each : Plan.Sums)
      if (&Each != Started)
        Out.add(loadOf(Each));
    if (!Active.empty())
      Out.add(Active + Subscripts + " = true;");
    std::string Flags, Marks;
    for (const auto &[Axis, Each] : llvm::enumerate(Axes)) {
      if (Each.Used.empty())
        continue;
      const bool IsOne = Each.PerThread.empty();
      const std::string Flag = IsOne ? Each.Uses : fmt::format("{}[{}]", Each.Uses, Each.Output);
      Flags +=
          fmt::format("bool {}{} = {{}};\n", Each.Uses, IsOne ? "" : "[" + Each.PerThread + "]");
      Out.add(Flag + " = true;");
      Marks += fmt::format("{}if ({})\natomicOr(&{}[{}], 1);\n", outputLoopOf(Each), Flag,
                           Each.Used, placeAlong(Axis));
    }
    const std::string HasWork = name("has work");
    Out.add(HasWork + " = true;");
    addBounds(Out);
    return fmt::format("bool {0} = false;\n{1}{2}{3}if (!__syncthreads_or({0}))\nreturn;\n",
                       HasWork, Flags, forEachOutput(Out.text()), Marks);
  }

  /// Takes the counter out of Needed. First is the counter's value in the tile's first step.
  void addCounter(Phase &Into, Variables &Needed, const std::string &First) const {
    if (Needed.erase(Plan.Loop.Counter) > 0)
      Into.add(fmt::format(
          "const {} = {} + {};",
          declaratorOf(Kernel, *Plan.Loop.Counter, Plan.Loop.Counter->getNameAsString()), First,
          Turn));
  }

  std::string elementOf(const Tile &Each) const {
    return fmt::format("{}[{}]{}", NameOf.at(&Each), Turn,
                       Each.Axis ? "[" + Axes[*Each.Axis].Place + "]" : "");
  }

  /// The Group's tiles have one axis, and one direction in which lanes walk through them.
  std::string loadsOf(const std::vector<const Tile *> &Group) {
    const std::optional<unsigned> Axis = Group[0]->Axis;
    const auto Applies = [&](const Step &Each) {
      return Each.Kind == Step::Guard && Axis && Plan.HasSeparateGuards &&
             Known.variationOf(Each) == variationAlong(*Axis);
    };
    Variables Needed;
    for (const Step &Each : Plan.Flat.Before)
      if (Applies(Each))
        Known.addNeeds(Each, Needed);
    for (const Tile *Each : Group) {
      Known.addNeeds(*Each->First.Node, Needed);
      for (const Step &Condition : Each->Conditions)
        Known.addNeeds(Condition, Needed);
    }
    Phase Out(Shared);
    addCounter(Out, Needed, FirstTurn);
    if (Axis) {
      const AxisNames &Names = Axes[*Axis];
      Out.addGuard(Turn + " < " + NextTurns);
      if (!Names.Used.empty() || !Names.Extent.empty())
        Out.addGuard(Names.Used.empty() ? Names.bound() : Names.Used + "[" + Names.Place + "]");
    }
    for (const Step &Each : llvm::concat<const Step>(Plan.Flat.Before, Plan.Inner))
      Applies(Each) ? Out.add(Each) : Out.addIfNeeded(Each, Needed);
    auto [Text, Common] = Out.apart();
    for (const Tile *Each : Group) {
      Phase Own(Shared);
      if (!Common.empty())
        Own.addGuard(Common);
      for (const Step &Condition : Each->Conditions)
        Own.add(Condition);
      const std::string Condition = Own.apart().second;
      const std::string Load = Shared.Text.text(*Each->First.Node);
      const std::string Zero =
          Each->First.Type->isRecordType() ? elementTypeOf(Kernel, Each->First) + "()" : "0";
      Text += fmt::format("{} = {};\n", NextOf.contains(Each) ? nextOf(*Each) : elementOf(*Each),
                          Condition.empty() ? Load
                                            : fmt::format("{} ? {} : {}", Condition, Load, Zero));
    }
    return forEachElement(*Group[0], Text);
  }

  std::string nextOf(const Tile &Each) const {
    return fmt::format("{}[{}]", NextOf.at(&Each), Part);
  }

  /// How many of the tile's elements each thread loads.
  std::string shareOf(const Tile &Each) const {
    return fmt::format("{} * {} / {}", TileTurns, Axes[*Each.Axis].Size, BlockThreads);
  }

  /// Shares the tile's elements out, so that lanes take neighbours in global memory.
  std::string forEachElement(const Tile &Each, const std::string &Text) const {
    if (!Each.Axis)
      return fmt::format("for (int {0} = {1}; {0} < {2}; {0} += {3}) {{\n{4}}}\n", Turn, Thread,
                         NextTurns, BlockThreads, Text);
    const AxisNames &Names = Axes[*Each.Axis];
    const bool InTurns = Each.IsContiguousInTurns;
    const std::string &Width = InTurns ? TileTurns : Names.Size;
    const bool Divides =
        Shape.Threads[0] * Shape.Threads[1] % (InTurns ? Shape.Turns : Shape.covered(*Each.Axis)) ==
        0;
    const std::string Slot =
        Divides ? Thread : fmt::format("({} * {} + {})", Part, BlockThreads, Thread);
    return fmt::format(
        "#pragma unroll\nfor (int {0} = 0; {0} < {1}; ++{0}) {{\n"
        "const int {2} = {4} % {5};\nconst int {3} = {4} / {5}{6};\n{7}}}\n",
        Part, shareOf(Each), InTurns ? Turn : Names.Place, InTurns ? Names.Place : Turn, Slot,
        Width, Divides ? fmt::format(" + {} * ({} / {})", Part, BlockThreads, Width) : "", Text);
  }

  /// One turn for one output.
  std::string turn() {
    const Survey &Code = Kernel.survey();
    const Stmt &Body = *Plan.Loop.Loop->getBody();
    Copy Text = Shared.Text;
    for (const Tile &Each : Plan.Tiles)
      for (const Expr *Site : Each.Sites)
        Text.replace(*Site, elementOf(Each));
    for (const Element &Each : Plan.Sums)
      for (const Expr *Site : Each.Sites)
        Text.replace(*Site, NameOf.at(&Each) + Subscripts);
    // A declaration that only served a tile's address goes.
    Nodes Skipped = Plan.sites();
    for (const Step &Each : Plan.Inner)
      if (cast<DeclStmt>(Each.Code)->isSingleDecl() && Kernel.parentOf(*Each.Code) == &Body)
        Skipped.insert(Each.Code);
    Variables Needed;
    Known.addNeeds(Body, Needed, Skipped);
    for (const Step &Each : Plan.Inner)
      if (Skipped.contains(Each.Code) && !Needed.contains(Each.Variable)) {
        Span Bytes = statementSpanOf(Code, *Each.Code);
        Bytes.Begin =
            Code.sources().getBufferData(Bytes.File).take_front(Bytes.Begin).rtrim().size();
        Text.replace(Bytes, "");
      }
    Phase Out(Shared);
    addCounter(Out, Needed, Shape.Prefetches ? FirstTurn + " - " + TileTurns : FirstTurn);
    for (const Step &Each : llvm::concat<const Step>(Plan.Flat.Before, Plan.Inner))
      if (!contains(Body, *Each.Code))
        Out.addIfNeeded(Each, Needed);
    if (!Plan.IsHarmless)
      Out.addGuard(Active + Subscripts);
    const auto *Block = dyn_cast<CompoundStmt>(&Body);
    Out.add(StringRef(Text.text(Block ? insideOf(Code, *Block)
                                      : withComments(Code, statementSpanOf(Code, Body))))
                .trim()
                .str());
    return Out.text();
  }

  std::string loop() {
    std::map<std::pair<std::optional<unsigned>, bool>, std::vector<const Tile *>> Groups;
    for (const Tile &Each : Plan.Tiles)
      Groups[{Each.Axis, Each.Axis && Each.IsContiguousInTurns}].push_back(&Each);
    std::string Registers, Fetches, Stores;
    for (const auto &[Key, Group] : Groups) {
      if (!NextOf.contains(Group[0])) {
        Stores += loadsOf(Group);
        continue;
      }
      std::string Moves;
      for (const Tile *Each : Group) {
        Registers += fmt::format("{} {}[{}];\n", elementTypeOf(Kernel, Each->First),
                                 NextOf.at(Each), shareOf(*Each));
        Moves += fmt::format("{} = {};\n", elementOf(*Each), nextOf(*Each));
      }
      Fetches += loadsOf(Group);
      Stores += forEachElement(*Group[0], Moves);
    }
    const std::string Outputs = forEachOutput(turn());
    const std::string Work =
        fmt::format("#pragma unroll 8\nfor (int {0} = 0; {0} < {1}; ++{0}) {2}", Turn, Turns,
                    Subscripts.empty() ? Outputs : "{\n" + Outputs + "}\n");

    const CountedLoop &Loop = Plan.Loop;
    const std::string Bound = operandTextOf(Kernel.survey(), *Loop.Bound);
    const std::string Test =
        fmt::format("{} {} {}", FirstTurn, Loop.Test == BO_LE ? "<=" : "<", Bound);
    const std::string Count = fmt::format("{0} - {1}{2} < {3} ? {0} - {1}{2} : {3}", Bound,
                                          FirstTurn, Loop.Test == BO_LE ? " + 1" : "", TileTurns);
    const std::string Start = fmt::format("{} = {}", declaratorOf(Kernel, *Loop.Counter, FirstTurn),
                                          Shared.Text.text(*Loop.Start));
    if (!Shape.Prefetches)
      return inNest(fmt::format("for ({}; {}; {} += {}) {{\nconst int {} = {};\n"
                                "{}__syncthreads();\n{}__syncthreads();\n}}\n",
                                Start, Test, FirstTurn, TileTurns, Turns, Count, Stores, Work));
    return inNest(fmt::format(
        "int {4} = 0; // That the tiles hold.\nfor ({0}; {1} || {4} > 0; {2} += {3}) {{\n"
        "// The next tiles are on their way to registers while these are used.\n"
        "const int {5} = {1} ? ({6}) : 0;\n{7}{8}__syncthreads();\n"
        "{9}__syncthreads();\n{4} = {5};\n}}\n",
        Start, Test, FirstTurn, TileTurns, Turns, NextTurns, Count, Registers + Fetches, Work,
        Stores));
  }

  std::string inNest(std::string Text) const {
    for (const CountedLoop &Each : llvm::reverse(Plan.Around))
      Text = fmt::format("for ({} = {}; {}; {}) {{\n{}}}\n",
                         declaratorOf(Kernel, *Each.Counter, Each.Counter->getNameAsString()),
                         Shared.Text.text(*Each.Start), Shared.Text.text(*Each.Loop->getCond()),
                         Shared.Text.text(*Each.Loop->getInc()), Text);
    return Plan.Flat.TargetComment + Text;
  }

  std::string epilogue() {
    if (Plan.Flat.After.empty() && Plan.Sums.empty())
      return "";
    const auto Applies = [&](const Step &Each) {
      return Each.Kind == Step::Guard && Plan.HasPureGuards;
    };
    Variables Needed;
    for (const Step &Each : Plan.Flat.Before)
      if (Applies(Each))
        Known.addNeeds(Each, Needed);
    for (const Step &Each : Plan.Flat.After)
      Known.addNeeds(Each, Needed);
    for (const Element &Each : Plan.Sums)
      Known.addNeeds(*Each.First.Node, Needed);
    Phase Out(Shared);
    for (const Step &Each : Plan.Flat.Before)
      Applies(Each) ? Out.add(Each) : Out.addIfNeeded(Each, Needed);
    if (Plan.HasPureGuards)
      addBounds(Out);
    else
      Out.addGuard(Active + Subscripts);
    for (const Element &Each : Plan.Sums)
      Out.add(fmt::format("{} = {}{};", Shared.Text.text(*Each.First.Node), NameOf.at(&Each),
                          Subscripts));
    for (const Step &Each : Plan.Flat.After)
      Out.add(Each);
    return forEachOutput(Out.text());
  }

  const TilePlan &Plan;
  const KernelCode &Kernel;
  const Values &Known;
  const TileShape &Shape;
  Draft &Edit;
  PhaseContext Shared;
  std::vector<AxisNames> Axes;
  Limits Below;
  std::map<const Element *, std::string> NameOf;
  std::map<const Tile *, std::string> NextOf; ///< The registers into which a tile is prefetched.
  std::string TileTurns, BlockThreads, Thread, FirstTurn, Turn, Turns, Part;
  std::string NextTurns;              ///< How many are being loaded.
  std::string Active;                 ///< Empty if no flag is needed for each output.
  std::string Subscripts, Dimensions; ///< Of the arrays that have an element for each output.
};

} // namespace

void writeTiled(const TilePlan &Plan, const TileShape &Shape, Draft &Edit) {
  const std::string Body = Writer(Plan, Shape, Edit).body();
  Edit.replace(insideOf(Plan.Kernel.survey(), Plan.Kernel.body()),
               "\n" + StringRef(Body).rtrim().str() + "\n");
  for (const std::string &Each : Plan.Assumptions)
    Edit.assume(Each);
}

} // namespace gpuopt::transform::tiling
