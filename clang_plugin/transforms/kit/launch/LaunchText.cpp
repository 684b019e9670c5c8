#include "clang_plugin/transforms/kit/launch/LaunchText.h"

#include "clang_plugin/transforms/kit/Draft.h"

#include <clang/Basic/SourceManager.h>

namespace gpuopt::transform {
namespace {

/// A longer expression gets a name of its own, to keep the launch readable.
constexpr size_t LongestInline = 36;

void forEachPart(const LaunchTerm &Term, llvm::function_ref<void(const LaunchTerm &)> Visit) {
  if (Term.Operands.empty() && Term.Kind != LaunchTerm::Number)
    Visit(Term);
  for (const LaunchTerm &Each : Term.Operands)
    forEachPart(Each, Visit);
}

bool needsAlgorithm(const Formula &Whole) {
  return Whole.Text.empty() && (Whole.Kind == Formula::Min || Whole.Kind == Formula::Max ||
                                llvm::any_of(Whole.Operands, needsAlgorithm));
}

/// The constructor's call, under any copies of its result.
const CXXConstructExpr *makerOf(const Expr &Shape) {
  for (const CXXConstructExpr *Made : allIn<CXXConstructExpr>(Shape))
    if (Made->getNumArgs() == 3)
      return Made;
  return nullptr;
}

class Writer {
public:
  Writer(const LaunchingFunction &Where, const std::vector<KernelArgument> &Arguments,
         const LaunchChange &Change)
      : Host(Where.Host), Code(Host.survey()), Change(Change), Names(Code) {
    for (const CUDAKernelCallExpr *Call : Where.Launches)
      Launches.emplace_back(Host, *Call, Arguments);
  }

  LaunchText write(Reach Back) {
    for (WrittenLaunch &Launch : Launches)
      hoistSideEffects(Launch);
    Plan = planLaunches(Launches, Change, Back);
    for (const VarDecl *Each : Plan.Private)
      if (isEdited(*Each->getInit()))
        writeDefinition(*Each);
    for (const auto &[Launch, Added] : llvm::zip(Launches, Plan.AddedArguments)) {
      writeSettings(Launch);
      addArguments(Launch, Added);
      writeLocals(Launch);
    }
    requireSoleUseOfMacroArguments();
    removeUnusedVariables();
    return std::move(Result);
  }

private:
  struct Local {
    const CUDAKernelCallExpr *Above;
    std::string Name, Declaration, Value;
  };

  void put(const Span &Bytes, const std::string &Text) {
    if (Text != textOf(Code, Bytes) &&
        Result.Changes.try_emplace(Bytes, Text).first->second != Text)
      throw Refusal("several launches are written in one place, and would need different edits");
  }

  std::string sourceOf(const Formula &Value) {
    Result.NeedsAlgorithm |= needsAlgorithm(Value);
    return Value.source();
  }

  /// Launch is null for a variable's initialiser.
  Span placeOf(const Expr &Value, const WrittenLaunch *Launch) {
    const auto Spelling = Launch ? Launch->spellingOf(Value.getSourceRange()) : std::nullopt;
    const Span Bytes = Spelling ? Spelling->first : spanOf(Code, Value.getSourceRange());
    if (Value.getBeginLoc().isMacroID() && !(Spelling && Spelling->second))
      InMacroArguments[Bytes].push_back(&Value);
    return Bytes;
  }

  bool isEdited(const Expr &Whole) const {
    return llvm::any_of(Plan.Values, [&](const auto &Each) { return Each.first.Whole == &Whole; });
  }

  const Stmt &statementOf(const CUDAKernelCallExpr &Call) const {
    const Stmt *Whole = &Call;
    while (isa_and_nonnull<ExprWithCleanups>(Host.parentOf(*Whole)))
      Whole = Host.parentOf(*Whole);
    return *Whole;
  }

  /// The kernel's name keeps it apart from those that the edits of other kernels declare.
  std::string nameFor(const WrittenLaunch &Launch, const std::string &Role) {
    const std::string Kernel = Launch.Call.getDirectCallee()->getNameAsString();
    return Names.freshName(Host.function(),
                           Kernel + (StringRef(Kernel).contains('_') ? "_" : " ") + Role);
  }

  void hoistSideEffects(WrittenLaunch &Launch) {
    const auto Hoist = [&](const LaunchTerm &Part) {
      const Expr &Whole = *Launch.homeOf(Part).Whole;
      if (isPure(Whole) || Launch.Hoisted.contains(&Whole))
        return;
      if (Launch.Call.getBeginLoc().isMacroID() ||
          isa<Expr, ReturnStmt>(Host.parentOf(statementOf(Launch.Call))))
        throw Refusal("its launch has side effects, and no line above it to compute them on");
      const bool IsGrid = Part.Kind == LaunchTerm::Grid;
      const bool IsShape = IsGrid || Part.Kind == LaunchTerm::Block;
      const bool IsScalar = IsShape && partsOfShape(Whole).size() == 1;
      const std::string Role = IsScalar                            ? (IsGrid ? "blocks" : "threads")
                               : IsShape                           ? (IsGrid ? "grid" : "block")
                               : Part.Kind == LaunchTerm::Argument ? "argument"
                                                                   : "bytes";
      const std::string Name = Launch.Hoisted[&Whole] = nameFor(Launch, Role);
      Locals.push_back(
          {&Launch.Call, Name,
           fmt::format("const {} {} = {};",
                       IsScalar  ? "unsigned"
                       : IsShape ? "dim3"
                                 : "auto",
                       Name,
                       IsScalar ? textOf(Code, *partsOfShape(Whole)[0]) : textOf(Code, Whole))});
    };
    for (const Setting &Each : settingsOf(Change, Launch.Arguments))
      if (Each.New != Each.Old) {
        forEachPart(Each.Old, Hoist);
        forEachPart(Each.New, Hoist);
      }
    for (const ArgumentChange &Each : Change.Arguments)
      forEachPart(Each.Value, Hoist);
  }

  /// Changes the numbers in dim3(...), or makes one of a lone number.
  void writeParts(const Expr &Whole, const WrittenLaunch *Launch) {
    const std::vector<const Expr *> Parts = partsOfShape(Whole);
    const CXXConstructExpr &Maker = *makerOf(Whole);
    std::vector<std::string> Texts;
    for (unsigned Axis = 0; Axis < 3; ++Axis) {
      const auto New = Plan.Values.find({&Whole, Axis});
      if (New == Plan.Values.end())
        Texts.push_back(Axis < Parts.size() ? textOf(Code, placeOf(*Parts[Axis], Launch)) : "1");
      else if (Maker.isListInitialization() && New->second.Kind != Formula::Number)
        Texts.push_back("unsigned(" + sourceOf(New->second) + ")");
      else
        Texts.push_back(sourceOf(New->second));
    }
    while (Texts.size() > 1 && Texts.back() == "1" &&
           (Texts.size() > Parts.size() ||
            Plan.Values.contains({&Whole, static_cast<unsigned>(Texts.size() - 1)})))
      Texts.pop_back();
    if (Texts.size() == Parts.size()) {
      for (const auto &[Part, Text] : llvm::zip(Parts, Texts))
        put(placeOf(*Part, Launch), Text);
      return;
    }
    const bool IsLone = Maker.getParenOrBraceRange().isInvalid() &&
                        allIn<CXXFunctionalCastExpr>(Whole).size() ==
                            allIn<CXXFunctionalCastExpr>(*Parts[0]).size();
    const std::string List = llvm::join(Texts, ", ");
    put(placeOf(*Parts.front(), Launch).through(placeOf(*Parts.back(), Launch)),
        IsLone ? "dim3(" + List + ")" : List);
  }

  void writeDefinition(const VarDecl &Variable) {
    const Expr &Whole = *Variable.getInit();
    if (Variable.getType()->isRecordType())
      writeParts(Whole, nullptr);
    else
      put(placeOf(Whole, nullptr), sourceOf(Plan.Values.at({&Whole})));
  }

  /// For a launch whose grid or block is a dim3 that has to stay as it is.
  std::string newShape(const WrittenLaunch &Launch, const Expr &Whole, LaunchTerm::Form Kind) {
    std::vector<std::string> Texts;
    size_t Needed = 1;
    for (unsigned Axis = 0; Axis < 3; ++Axis) {
      const auto New = Plan.Values.find({&Whole, Axis});
      const Formula Value = New != Plan.Values.end() ? New->second : Launch.valueOf({Kind, Axis});
      Texts.push_back(sourceOf(Value));
      if (!Value.is(1) && !(New == Plan.Values.end() && Value.Variable && Value.Definition->is(1)))
        Needed = Axis + 1;
    }
    const std::string List = llvm::join(llvm::ArrayRef(Texts).take_front(Needed), ", ");
    std::string Inline = Needed == 1 ? List : "dim3(" + List + ")";
    const Stmt &Statement = statementOf(Launch.Call);
    if (Inline.size() <= LongestInline || Launch.Call.getBeginLoc().isMacroID() ||
        !Host.admitsDeclarationAt(Statement))
      return Inline;
    const std::string Key = Host.keyOf(Whole) + List;
    for (const Local &Earlier : Locals)
      if (Earlier.Value == Key && Change.Arguments.empty() &&
          contains(*Host.parentOf(statementOf(*Earlier.Above)), Statement) &&
          llvm::all_of(Plan.Values, [&](const auto &Each) {
            return Each.first.Whole != &Whole || !Each.second.hasLeaf([&](const Formula &Leaf) {
              return !Leaf.Node || !Host.holdsAt(*Leaf.Node, *Earlier.Above);
            });
          }))
        return Earlier.Name;
    const std::string Name = nameFor(Launch, Kind == LaunchTerm::Grid ? "grid" : "block");
    Locals.push_back({&Launch.Call, Name, fmt::format("const dim3 {}({});", Name, List), Key});
    return Name;
  }

  void writeSettings(const WrittenLaunch &Launch) {
    std::set<const Expr *> Done;
    for (const Setting &Each : settingsOf(Change, Launch.Arguments)) {
      const Expr &Whole = *Launch.homeOf(Each.Old).Whole;
      if (!isEdited(Whole) || !Done.insert(&Whole).second)
        continue;
      const bool IsShape = Each.Old.Kind == LaunchTerm::Grid || Each.Old.Kind == LaunchTerm::Block;
      if (IsShape && !partsOfShape(Whole).empty() && !Launch.Hoisted.contains(&Whole))
        writeParts(Whole, &Launch);
      else if (IsShape)
        put(placeOf(Whole, &Launch), newShape(Launch, Whole, Each.Old.Kind));
      else if (Whole.getType()->isRecordType())
        throw Refusal(Launch.nameOf(Each.Old) + " would have to change, and it is in a struct");
      else if (!isa<CXXDefaultArgExpr>(Whole))
        put(placeOf(Whole, &Launch), sourceOf(Plan.Values.at({&Whole})));
      else if (Each.Old.Kind == LaunchTerm::SharedBytes)
        insertAfter(*Launch.Call.getConfig()->getArg(1), Launch.Call.getConfig()->getRParenLoc(),
                    Launch, ", " + sourceOf(Plan.Values.at({&Whole})));
      else
        throw Refusal("a launch leaves " + Launch.nameOf(Each.Old) + " at its default");
    }
    for (const auto &[Whole, Name] : Launch.Hoisted)
      if (!Done.contains(Whole))
        put(placeOf(*Whole, &Launch), Name);
  }

  /// Last is followed by the bracket at Closing, which must be written in the same place.
  void insertAfter(const Expr &Last, SourceLocation Closing, const WrittenLaunch &Launch,
                   const std::string &Text) {
    const auto Bracket = Launch.spellingOf(Closing);
    if (!Bracket)
      throw Refusal("a macro launches it, and may launch other kernels too");
    put(Bracket->second ? Bracket->first.start() : spanOf(Code, Last.getSourceRange()).end(), Text);
  }

  void addArguments(const WrittenLaunch &Launch, const std::vector<Formula> &Added) {
    std::string Text;
    for (const Formula &Each : Added)
      Text += ", " + sourceOf(Each);
    if (Text.empty())
      return;
    const CUDAKernelCallExpr &Call = Launch.Call;
    if (Call.getNumArgs() == 0)
      put(spanOf(Code, Call.getRParenLoc()).start(), Text.substr(2));
    else
      insertAfter(*Call.getArg(Call.getNumArgs() - 1), Call.getRParenLoc(), Launch, Text);
  }

  void writeLocals(const WrittenLaunch &Launch) {
    const Stmt &Statement = statementOf(Launch.Call);
    std::vector<std::string> Lines;
    for (const Local &Each : Locals)
      if (Each.Above == &Launch.Call)
        Lines.push_back(Each.Declaration);
    if (Lines.empty())
      return;
    const Span Bytes = statementSpanOf(Code, Statement);
    if (!Host.admitsDeclarationAt(Statement)) {
      put(Bytes.start(), "{\n" + llvm::join(Lines, "\n") + "\n");
      put(Bytes.end(), "\n}");
      return;
    }
    // Whole lines at the margin leave the layout of the launch alone.
    const StringRef Before = Code.sources().getBufferData(Bytes.File).take_front(Bytes.Begin);
    const StringRef Indent = Before.drop_front(Before.rfind('\n') + 1);
    const bool StartsLine = Indent.trim().empty();
    const unsigned At = Bytes.Begin - (StartsLine ? Indent.size() : 0);
    std::string Text;
    for (const std::string &Line : Lines)
      Text += (StartsLine ? Indent.str() : "") + Line + "\n";
    put({Bytes.File, At, At}, Text);
  }

  /// A macro may use its argument for more than the launch.
  void requireSoleUseOfMacroArguments() const {
    for (const auto &[Bytes, Values] : InMacroArguments) {
      if (llvm::none_of(Result.Changes, [&](const auto &Each) { return Each.first.holds(Bytes); }))
        continue;
      forEachIn(*Host.function().getBody(), [&](const Stmt &Node) {
        const std::optional<Span> Own =
            isa<DeclRefExpr, IntegerLiteral>(Node) && Node.getBeginLoc().isMacroID()
                ? findSpan(Code, Node.getSourceRange())
                : std::nullopt;
        if (Own && Bytes.holds(*Own) &&
            llvm::none_of(Values, [&](const Expr *Each) { return contains(*Each, Node); }))
          throw Refusal("a macro uses " + textOf(Code, Bytes) + " for more than the launch");
      });
    }
  }

  bool isStillUsed(const VarDecl &Variable) const {
    const auto IsReplaced = [&](const DeclRefExpr *Mention) {
      const std::optional<Span> Bytes = findSpan(Code, Mention->getSourceRange());
      return Bytes &&
             llvm::any_of(Result.Changes, [&](auto &Each) { return Each.first.holds(*Bytes); });
    };
    return !llvm::all_of(Host.mentionsOf(Variable), IsReplaced) ||
           llvm::any_of(Result.Changes, [&](const auto &Each) {
             return StringRef(Each.second).contains(Variable.getName());
           });
  }

  void removeUnusedVariables() {
    for (const VarDecl *Each : Plan.Private) {
      const DeclStmt &Group = *Host.declarationOf(*Each);
      if (!Group.isSingleDecl() || isEdited(*Each->getInit()) || isStillUsed(*Each))
        continue;
      const Span Bytes = statementSpanOf(Code, Group);
      const StringRef Text = Code.sources().getBufferData(Bytes.File);
      const unsigned Line = Text.take_front(Bytes.Begin).rfind('\n') + 1;
      const unsigned Next = Text.find('\n', Bytes.End) + 1;
      if (Text.slice(Line, Bytes.Begin).trim().empty() &&
          Text.slice(Bytes.End, Next).trim().empty())
        put({Bytes.File, Line, Next}, "");
    }
  }

  const HostCode &Host;
  const Survey &Code;
  const LaunchChange &Change;
  Draft Names; ///< Only hands out names.
  std::vector<WrittenLaunch> Launches;
  LaunchPlan Plan;
  std::vector<Local> Locals;
  std::map<Span, std::vector<const Expr *>> InMacroArguments;
  LaunchText Result;
};

} // namespace

LaunchText rewriteLaunches(const LaunchingFunction &Where,
                           const std::vector<KernelArgument> &Arguments, const LaunchChange &Change,
                           Reach Back) {
  return Writer(Where, Arguments, Change).write(Back);
}

} // namespace gpuopt::transform
