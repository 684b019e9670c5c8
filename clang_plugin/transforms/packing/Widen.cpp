#include "clang_plugin/transforms/packing/Widen.h"

#include "clang_plugin/transforms/kit/Launches.h"
#include "clang_plugin/transforms/merging/Surplus.h"
#include "clang_plugin/transforms/packing/Helpers.h"

namespace gpuopt::transform::packing {
namespace {

constexpr Builtin ThreadX{Builtin::ThreadIdx, 0};
constexpr Builtin BlockX{Builtin::BlockIdx, 0};

class Widener {
public:
  Widener(const KernelCode &Kernel, Draft &Edit, const Strip &Code,
          const std::vector<Stream> &Streams, const std::string &Count)
      : Kernel(Kernel), Edit(Edit), Code(Code), Streams(Streams), Count(Count),
        Counter(Code.Counter->getNameAsString()),
        Type(typeNameOf(Kernel, Code.Counter->getType())
                 .value_or(typeTextOf(Kernel.survey(), *Code.Counter))),
        First(fresh(wordsFor("first", Counter))), Item(fresh("item")) {}

  /// Each thread takes the items of Items old ones, and the grid shrinks.
  void widenThreads(int64_t Items) {
    const Survey &Source = Kernel.survey();
    LaunchChange Change;
    std::string Prelude;
    std::string InTail = Item + " < " + Count;
    std::vector<std::string> Tests;
    if (!guardStopsSurplus(Kernel, 0)) {
      const std::string Left = fresh("items left");
      Prelude =
          fmt::format("const long long {} = 1LL * {} * blockDim.x - (1LL * blockIdx.x * "
                      "blockDim.x + threadIdx.x) * {};\n",
                      Left, newParameter(Kernel, Edit, Change, "num blocks", term::grid(0)), Count);
      Tests.push_back(Left + " >= " + Count);
      InTail += " && " + Item + " < " + Left;
    }
    Change.Grid[0] = term::divideUp(term::grid(0), term::number(Items));
    Edit.relaunch(std::move(Change));
    renumberThreads();
    for (const Clause &Each : Code.Guards)
      llvm::append_range(Tests, testsOf(Each));
    Tests.push_back(alignmentTest(First));
    const Span Old =
        withComments(Source, statementSpanOf(Source, *Code.Statements.front()))
            .through(withComments(Source, statementSpanOf(Source, *Code.Statements.back())));
    Edit.replace(Old, fmt::format("{}if ({}) {{\n{}return;\n}}\n"
                                  "// At the edges, and where an address is not aligned.\n"
                                  "#pragma unroll 1\nfor (int {} = 0; {}; ++{}) {{\n{}{}\n}}",
                                  Prelude, llvm::join(Tests, " && "), fastPath(), Item, InTail,
                                  Item, counterText(), withoutReturns().text(Old)));
  }

  /// A loop over whole packs goes ahead of the old one, which then starts where that has ended.
  void widenLoop() {
    const CountedLoop &Loop = *Code.Loop;
    const Survey &Source = Kernel.survey();
    const std::string Start = textOf(Source, *Loop.Start);
    std::string Text;
    if (Code.Kind == Strip::OwnLoop) {
      Text = fmt::format(
          "{0} {1} = {2};\nif ({3}) {{\nfor (; {1} + ({4} - 1) < {5}; {1} += {4}) {{\n{6}}}\n}}",
          Type, First, Start, alignmentTest(First), Count, textOf(Source, *Loop.Bound), fastPath());
      Edit.replace(*Loop.Start, First);
    } else if (Code.IsRagged) {
      return widenRaggedLoop();
    } else {
      const std::string Packs = fresh("packs");
      const std::string Pack = fresh("pack");
      Text = fmt::format("const {0} {1} = {2} ? {3} / {4} : 0;\n"
                         "for ({0} {5} = {6}; {5} < {1}; {5} += {7}) {{\n"
                         "const {0} {8} = {5} * {4};\n{9}}}",
                         Type, Packs, alignmentTest("0"), operandTextOf(Source, *Loop.Bound), Count,
                         Pack, Start, textOf(Source, *Loop.Step), First, fastPath());
      Edit.replace(*Loop.Start,
                   fmt::format("{} * {} + {}", Packs, Count, summandText(*Loop.Start)));
    }
    Edit.addBefore(Kernel, *Loop.Loop,
                   Text + "\n// What is left over, or all if an address is not aligned.");
  }

private:
  /// The packs start at the row's first aligned element. The old loop takes both ends.
  void widenRaggedLoop() {
    const CountedLoop &Loop = *Code.Loop;
    const Survey &Source = Kernel.survey();
    const std::string Lead = fresh("lead"), Packs = fresh("packs"), Pack = fresh("pack");
    const std::string Rest = fresh("rest");
    const std::string Start = textOf(Source, *Loop.Start), Step = textOf(Source, *Loop.Step);
    const std::string Bound = operandTextOf(Source, *Loop.Bound);
    const std::string LeadOf = needPackLead(Kernel, Edit);
    const std::string Aligned = alignmentTest(Lead);
    Edit.addBefore(
        Kernel, *Loop.Loop,
        fmt::format("const {0} {1} = {2}<{3}>({4});\n"
                    "const {0} {5} = {1} < {6} && {7} ? ({6} - {1}) / {3} : 0;\n"
                    "for ({0} {8} = {9}; {8} < {5}; {8} += {10}) {{\n"
                    "const {0} {11} = {1} + {8} * {3};\n{12}}}\n"
                    "// What lies before and after the packs, or all if an address is not aligned.",
                    Type, Lead, LeadOf, Count, addressText(Streams.front(), "0"), Packs, Bound,
                    Aligned, Pack, Start, Step, First, fastPath()));
    Edit.replace(spanOf(Source, Loop.Loop->getLParenLoc())
                     .through(spanOf(Source, Loop.Loop->getRParenLoc())),
                 fmt::format("({0} {1} = {2}; {1} < {3} - {4} * {5}; {1} += {6})", Type, Rest,
                             Start, Bound, Packs, Count, Step));
    Edit.addBefore(Kernel, *Code.Statements.front(),
                   fmt::format("const {0} {1} = {2} < {3} ? {2} : {2} + {4} * {5};", Type, Counter,
                               Rest, Lead, Packs, Count));
  }

  std::string fresh(const std::string &Words) const {
    return Edit.freshName(Kernel.function(), Words);
  }

  std::string summandText(const Expr &Value) const {
    const auto *Both = dyn_cast<BinaryOperator>(Value.IgnoreImplicit());
    return Both && Both->isAdditiveOp() ? textOf(Kernel.survey(), Value)
                                        : operandTextOf(Kernel.survey(), Value);
  }

  /// Turns the counter's definition into that of the thread's first item.
  void renumberThreads() const {
    const Survey &Source = Kernel.survey();
    if (const auto *Setting = dyn_cast<BinaryOperator>(Code.Definition))
      Edit.replace(*Setting->getLHS(), "const " + Type + " " + First);
    else
      Edit.replace(spanOf(Source, Code.Counter->getLocation()), First);
    const Expr &Value = *Kernel.soleValueOf(*Code.Counter)->IgnoreImplicit();
    if (beyondThreadNumber(Kernel, polynomialOf(Kernel, Value), 0) == Polynomial(0) &&
        !isa<InitListExpr>(Value))
      return Edit.replace(Value, operandTextOf(Source, Value) + " * " + Count);
    for (const Builtin Register : {ThreadX, BlockX})
      for (const Expr *Read : readsOf(Kernel, Register))
        Edit.replace(*Read, productAt(Kernel, *Read, Register.spelling() + " * " + Count));
  }

  /// Spells the parts of Value ahead of the strip, with Index for the counter.
  Copy spellingAt(const Expr &Value, const std::string &Index) const {
    Copy Text(Kernel);
    for (const DeclRefExpr *Mention : Kernel.mentionsOf(*Code.Counter)) {
      const auto *Both = dyn_cast_or_null<BinaryOperator>(userOf(Kernel, *Mention));
      const bool Binds = !StringRef(Index).contains(' ') ||
                         (Both && Both->isComparisonOp() && Mention->getLocation().isFileID());
      Text.replace(*Mention, Binds ? Index : "(" + Index + ")");
    }
    inlineVariables(Kernel, Text, Value, Code.Derived);
    return Text;
  }

  /// A bound need only be tested for the item that is nearest to it, unless the index may wrap.
  std::vector<std::string> testsOf(const Clause &Each) const {
    const std::string AtFirst = clauseText(spellingAt(*Each.Test, First), Each);
    if (!Code.varies(Kernel, *Each.Test))
      return {AtFirst};
    const std::string AtLast =
        clauseText(spellingAt(*Each.Test, fmt::format("{} + ({} - 1)", First, Count)), Each);
    const auto &Test = cast<BinaryOperator>(*Each.Test);
    const Polynomial Left = polynomialOf(Kernel, *Test.getLHS());
    const Polynomial Right = polynomialOf(Kernel, *Test.getRHS());
    const auto MayWrap = [&](const Polynomial &Side) {
      return Test.getLHS()->getType()->isUnsignedIntegerType() && Side.uses(Code.Steps) &&
             llvm::any_of(Side.terms(), [](const auto &Term) { return Term.second < 0; });
    };
    if (MayWrap(Left) || MayWrap(Right))
      return {AtFirst, AtLast};
    const bool WantsLess = (Test.getOpcode() == BO_LT || Test.getOpcode() == BO_LE) == Each.Holds;
    const bool Grows = *(Left - Right).strideOf(Code.Steps)->constant() > 0;
    return {WantsLess == Grows ? AtLast : AtFirst};
  }

  std::string addressText(const Stream &Each, const std::string &Index) const {
    const Expr &Place = *Each.Uses[0].Place;
    const auto *Subscript = dyn_cast<ArraySubscriptExpr>(&Place);
    if (Index == "0" && Subscript && variableOf(*Subscript->getIdx()) == Code.Counter)
      return spellingAt(Place, Index).text(*Subscript->getBase());
    return "&" + spellingAt(Place, Index).text(Place);
  }

  std::string alignmentTest(const std::string &Index) const {
    std::vector<std::string> Tests;
    for (const Stream &Each : Streams)
      Tests.push_back(
          fmt::format("{}<{}>({})", needCanPack(Kernel, Edit), Count, addressText(Each, Index)));
    return llvm::join(Tests, " && ");
  }

  Copy withoutReturns() const {
    Copy Text(Kernel);
    for (const Stmt *Each : Code.Statements)
      for (const ReturnStmt *Return : effectsOf(Kernel, *Each).Returns)
        Text.replace(*Return, "continue");
    return Text;
  }

  std::string counterText() const {
    const bool Declares = Code.Loop ? Code.Loop->DeclaresCounter : isa<DeclStmt>(Code.Definition);
    return fmt::format("{}{} = {} + {};\n", Declares ? "const " + Type + " " : "", Counter, First,
                       Item);
  }

  /// Leaves out the indices that only the packed accesses used.
  std::string workText(const Copy &Text, const std::set<const Stmt *> &Replaced) const {
    std::string Work;
    Variables Needed;
    for (const Stmt *Each : llvm::reverse(Code.Work)) {
      const auto *Group = dyn_cast<DeclStmt>(Each);
      const auto *Defined =
          Group && Group->isSingleDecl() ? dyn_cast<VarDecl>(Group->getSingleDecl()) : nullptr;
      if (Code.Derived.contains(Defined) && Defined->hasInit() && !Needed.contains(Defined))
        continue;
      Needed.merge(variablesIn(*Each, Replaced));
      Work = Text.statement(*Each) + "\n" + Work;
    }
    return (Needed.contains(Code.Counter) ? counterText() : "") + Work;
  }

  std::string fastPath() const {
    std::string Loads, Stores;
    Copy Text = withoutReturns();
    std::set<const Stmt *> Replaced;
    for (const Stream &Each : Streams) {
      const std::string Name = fresh(wordsFor("packed", Each.Uses[0].buffer()));
      const std::string Address = addressText(Each, First);
      Loads += Each.IsLoaded
                   ? fmt::format("{}auto {} = {}<{}>({});\n", Each.IsStored ? "" : "const ", Name,
                                 needLoadPack(Kernel, Edit), Count, Address)
                   : fmt::format("{}<{}, {}> {};\n", needPack(Kernel, Edit),
                                 *typeNameOf(Kernel, Each.Uses[0].Access->Type), Count, Name);
      if (Each.IsStored)
        Stores += fmt::format("{}({}, {});\n", needStorePack(Kernel, Edit), Address, Name);
      for (const Element &Use : Each.Uses) {
        Text.replace(*Use.Access->Node, fmt::format("{}.items[{}]", Name, Item));
        Replaced.insert(Use.Access->Node);
      }
      for (const auto &[Use, Distance] : Each.Beside) {
        const std::string At =
            fmt::format("{} {} {}", Item, Distance < 0 ? '-' : '+', std::abs(Distance));
        Text.replace(*Use.Access->Node,
                     fmt::format("({} ? {}.items[{}] : {})",
                                 Distance < 0 ? At + " >= 0" : At + " < " + Count, Name, At,
                                 textOf(Kernel.survey(), *Use.Access->Node)));
      }
    }
    return fmt::format("{0}#pragma unroll\nfor (int {1} = 0; {1} < {2}; ++{1}) {{\n{3}}}\n{4}",
                       Loads, Item, Count, workText(Text, Replaced), Stores);
  }

  const KernelCode &Kernel;
  Draft &Edit;
  const Strip &Code;
  const std::vector<Stream> &Streams;
  const std::string &Count;
  const std::string Counter, Type, First, Item;
};

} // namespace

void widenStrip(const KernelCode &Kernel, Draft &Edit, const Strip &Code,
                const std::vector<Stream> &Streams, const std::string &Count, int64_t Items) {
  const Survey &Source = Kernel.survey();
  if (!conditionalTextOf(Source, Code.Loop ? statementSpanOf(Source, *Code.Loop->Loop)
                                           : insideOf(Source, Kernel.body()))
           .empty())
    throw Refusal("it has code under an #if, or defines a macro");
  // Helpers are declared in the order in which they are first asked for.
  needCanPack(Kernel, Edit);
  Widener Writer(Kernel, Edit, Code, Streams, Count);
  if (Code.Kind == Strip::Threads)
    Writer.widenThreads(Items);
  else
    Writer.widenLoop();
}

} // namespace gpuopt::transform::packing
