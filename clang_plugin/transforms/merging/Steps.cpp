#include "clang_plugin/transforms/merging/Steps.h"

#include "clang_plugin/transforms/kit/Loops.h"

namespace gpuopt::transform::merging {
namespace {

class Reader {
public:
  explicit Reader(const KernelCode &Kernel) : Kernel(Kernel), Code(Kernel.survey()) {}

  /// From is where the text that may hold its first comment starts.
  std::vector<Step> body(const Stmt &Body, Span From) const {
    std::vector<Step> Steps;
    const auto *Block = dyn_cast<CompoundStmt>(&Body);
    std::string Opening;
    if (Block) {
      const Span Brace = spanOf(Code, Block->getLBracLoc());
      Opening = StringRef(between(From, Brace)).trim();
      From = Brace.end();
    }
    for (const Stmt *Each : statementsOf(Body)) {
      if (Block && isa<NullStmt>(Each))
        continue;
      const Span Bytes = statementSpanOf(Code, *Each);
      const std::string Above = splitComments(between(From, Bytes), Steps);
      const size_t First = Steps.size();
      add(*Each, Steps);
      Steps[First].Above = (Opening.empty() ? "" : std::exchange(Opening, "") + "\n") + Above;
      From = Bytes.end();
    }
    if (Block && !Steps.empty())
      if (const std::string Last =
              splitComments(between(From, spanOf(Code, Block->getRBracLoc())), Steps);
          !StringRef(Last).trim().empty())
        Steps.back().Beside += "\n" + StringRef(Last).rtrim().str();
    return Steps;
  }

private:
  std::string between(const Span &Before, const Span &After) const {
    return Before.End < After.Begin ? textOf(Code, Before.end().through(After.start())) : "";
  }

  /// Gives the last of Steps what follows it on its line, and returns the lines below.
  static std::string splitComments(StringRef Gap, std::vector<Step> &Steps) {
    const auto [Line, Rest] = Gap.split('\n');
    const StringRef Comment = Line.trim(" \t\r;");
    std::string Below = Rest.rtrim(" \t").str();
    if (Comment.empty())
      return Below;
    if (Steps.empty() || Comment.count("/*") != Comment.count("*/"))
      return Comment.str() + "\n" + Below;
    Steps.back().Beside = " " + Comment.str();
    return Below;
  }

  /// False if a macro writes a part of the frame round these statements.
  bool areWrittenOut(const Stmt &Frame, std::initializer_list<const Stmt *> Parts) const {
    return Frame.getBeginLoc().isFileID() && llvm::all_of(Parts, [&](const Stmt *Part) {
             if (!Part)
               return true;
             const std::vector<const Stmt *> Inner = statementsOf(*Part);
             return (!isa<CompoundStmt>(Part) || Part->getBeginLoc().isFileID()) &&
                    llvm::all_of(Inner, [&](const Stmt *Each) {
                      return isa<NullStmt>(Each) ||
                             findSpan(Code, withoutPragma(*Each).getSourceRange());
                    });
           });
  }

  void add(const Stmt &Statement, std::vector<Step> &Into) const {
    if (const auto *Group = dyn_cast<DeclStmt>(&Statement))
      return declare(*Group, Into);
    Step Made = footprintOf(Kernel, Statement);
    const Stmt &Plain = withoutPragma(Statement);
    const auto *If = dyn_cast<IfStmt>(&Statement);
    const auto *For = dyn_cast<ForStmt>(&Plain);
    const auto *While = dyn_cast<WhileStmt>(&Plain);
    if (If && !If->getInit() && !If->getConditionVariable() && !If->isConstexpr() &&
        areWrittenOut(*If, {If->getThen(), If->getElse()})) {
      Made.Kind = Step::Branch;
      Made.Body = body(*If->getThen(), spanOf(Code, If->getRParenLoc()));
      if (If->getElse())
        Made.Else = body(*If->getElse(), spanOf(Code, If->getElseLoc()));
    } else if (For && !For->getConditionVariable() && areWrittenOut(*For, {For->getBody()})) {
      Made.Kind = Step::Loop;
      Made.Body = body(*For->getBody(), spanOf(Code, For->getRParenLoc()));
    } else if (While && !While->getConditionVariable() &&
               areWrittenOut(*While, {While->getBody()})) {
      Made.Kind = Step::Loop;
      Made.Body = body(*While->getBody(), spanOf(Code, While->getRParenLoc()));
    } else if (isa<CompoundStmt>(Statement) && areWrittenOut(Statement, {&Statement})) {
      Made.Kind = Step::Block;
      Made.Body = body(Statement, spanOf(Code, Statement.getSourceRange()));
    }
    Into.push_back(std::move(Made));
  }

  /// One that gives no variable a value at run time stays whole.
  void declare(const DeclStmt &Group, std::vector<Step> &Into) const {
    const std::vector<const VarDecl *> All = ownVariablesOf(Group);
    const auto IsPassive = [&](const VarDecl *Each) {
      const auto *Made = dyn_cast_or_null<CXXConstructExpr>(Each->getInit());
      return !Each->hasLocalStorage() || !Each->hasInit() || isOnlyCounter(Kernel, *Each) ||
             (Each->getType()->isScalarType() &&
              Each->isUsableInConstantExpressions(Kernel.context())) ||
             (Made && Made->getNumArgs() == 0 && Made->getConstructor()->isTrivial() &&
              !Made->requiresZeroInitialization());
    };
    if (llvm::all_of(All, IsPassive)) {
      Step Made{.How = Step::Hoisted, .Code = &Group, .Uses = variablesIn(Group)};
      Made.Uses.insert(All.begin(), All.end());
      Made.Sets.insert(All.begin(), All.end());
      return Into.push_back(std::move(Made));
    }
    for (const VarDecl *Each : All) {
      Step Made = Each->hasInit() ? footprintOf(Kernel, *Each->getInit()) : Step{};
      Made.How = IsPassive(Each) ? Step::Hoisted : Step::Once;
      Made.Code = &Group;
      Made.Declared = Each;
      Made.Uses.insert(Each);
      Made.Sets.insert(Each);
      Into.push_back(std::move(Made));
    }
  }

  static std::vector<const VarDecl *> ownVariablesOf(const DeclStmt &Group) {
    std::vector<const VarDecl *> All;
    for (const Decl *Each : Group.decls())
      if (const auto *Variable = dyn_cast<VarDecl>(Each))
        All.push_back(Variable);
    return All;
  }

  const KernelCode &Kernel;
  const Survey &Code;
};

} // namespace

std::pair<const VarDecl *, const Expr *> Step::definition(const KernelCode &Kernel) const {
  const auto *Setting = dyn_cast_or_null<BinaryOperator>(Code);
  const VarDecl *Variable =
      Setting && Setting->getOpcode() == BO_Assign ? variableOf(*Setting->getLHS()) : Declared;
  const Expr *Value = Variable ? Kernel.soleValueOf(*Variable) : nullptr;
  if (!Value || (Setting && Value != Setting->getRHS()) || How == Hoisted)
    return {};
  return {Variable, Value};
}

Step footprintOf(const KernelCode &Kernel, const Stmt &Code) {
  Step Made{.Code = &Code, .Does = effectsOf(Kernel, Code), .Uses = variablesIn(Code)};
  Made.Sets = Made.Does.Written;
  Made.Uses.insert(Made.Does.Read.begin(), Made.Does.Read.end());
  for (const MemoryAccess &Each : Made.Does.Accesses)
    if (Each.At.Root && Each.At.In == MemorySpace::Shared)
      (Each.writes() ? Made.Sets : Made.Uses).insert(Each.At.Root);
  Made.Uses.insert(Made.Sets.begin(), Made.Sets.end());
  const auto IsForeign = [&](const VarDecl *Each) {
    return !Each->hasAttr<CUDASharedAttr>() &&
           (!Each->hasLocalStorage() || Each->getParentFunctionOrMethod() != &Kernel.function());
  };
  std::erase_if(Made.Uses, IsForeign);
  std::erase_if(Made.Sets, IsForeign);
  return Made;
}

std::vector<Step> stepsOf(const KernelCode &Kernel, const Stmt &Body) {
  return Reader(Kernel).body(Body, statementSpanOf(Kernel.survey(), Body));
}

std::string declarationText(const KernelCode &Kernel, const Copy &Text, const Step &Declaration) {
  const auto &Group = *cast<DeclStmt>(Declaration.Code);
  if (Group.isSingleDecl())
    return Text.statement(Group);
  const Survey &Code = Kernel.survey();
  const auto *First = dyn_cast<VarDecl>(*Group.decl_begin());
  if (!First)
    throw Refusal(fmt::format("line {} declares a type with its variables", Kernel.lineOf(Group)));
  const Span Start = statementSpanOf(Code, Group).start();
  // A star belongs to the variable that follows it, and not to those after a comma.
  const std::string Front = textOf(Code, Start.through(spanOf(Code, First->getLocation()).start()));
  const size_t Star = Front.find_first_of("*&(", Front.rfind('>') + 1);
  const auto EndOf = [&](const Decl &Each) {
    return spanOf(Code, SourceRange(Each.getLocation(), Each.getEndLoc())).end();
  };
  if (Declaration.Declared == First)
    return Text.text(Start.through(EndOf(*First))) + ";";
  const Decl *Previous = *std::prev(llvm::find(Group.decls(), Declaration.Declared));
  const std::string Own = Text.text(EndOf(*Previous).through(EndOf(*Declaration.Declared)));
  return Front.substr(0, Star) + " " + StringRef(Own).split(',').second.ltrim().str() + ";";
}

const Expr *writtenValueOf(const VarDecl &Variable) {
  const Expr *Value = Variable.hasInit() ? Variable.getInit()->IgnoreImplicit() : nullptr;
  const auto *Made = dyn_cast_or_null<CXXConstructExpr>(Value);
  if (!Made || isa<CXXTemporaryObjectExpr>(Made))
    return Value;
  const bool IsAssigned =
      Variable.getInitStyle() == VarDecl::CInit && !Made->isListInitialization();
  return IsAssigned && Made->getNumArgs() == 1 ? Made->getArg(0) : nullptr;
}

} // namespace gpuopt::transform::merging
