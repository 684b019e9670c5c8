#include "clang_plugin/transforms/kit/launch/WrittenLaunch.h"

#include <clang/Basic/SourceManager.h>
#include <clang/Lex/Lexer.h>
#include <llvm/Support/SaveAndRestore.h>

namespace gpuopt::transform {
namespace {

/// Each use of a variable reads its definition again, so a long chain of them must be cut off.
constexpr unsigned MostDefinitions = 6;

/// Without parentheses, temporaries and copies.
const Expr &uncopied(const Expr &Value LLVM_LIFETIME_BOUND) {
  const Expr &Inner = *bare(Value).IgnoreParenCasts();
  const auto *Made = dyn_cast<CXXConstructExpr>(&Inner);
  if (Made && Made->getConstructor()->isCopyOrMoveConstructor())
    return uncopied(*Made->getArg(0));
  return &Inner == &Value ? Value : uncopied(Inner);
}

Formula::Binding bindingOf(const Expr &Value) {
  const Expr *Written = Value.IgnoreImplicit();
  if (const auto *Both = dyn_cast<BinaryOperator>(Written))
    return Both->isMultiplicativeOp() ? Formula::Product
           : Both->isAdditiveOp()     ? Formula::Sum
                                      : Formula::Loose;
  return isa<AbstractConditionalOperator, UnaryOperator>(Written) ? Formula::Loose
                                                                  : Formula::Operand;
}

using SignedTerms = std::vector<std::pair<int, Formula>>;

void addTerms(const Formula &Part, int Sign, SignedTerms &Into) {
  if (Part.Kind != Formula::Add && Part.Kind != Formula::Subtract) {
    Into.emplace_back(Sign, Part);
    return;
  }
  addTerms(Part.Operands[0], Sign, Into);
  addTerms(Part.Operands[1], Part.Kind == Formula::Add ? Sign : -Sign, Into);
}

/// The rounded-up quotient of Sum without the one or two of its terms that add up to Amount.
std::optional<Formula> unpadded(const Formula &Sum, const Polynomial &Amount,
                                const Formula &Divisor) {
  SignedTerms Terms;
  addTerms(Sum, 1, Terms);
  const auto ValueAt = [&](size_t At) { return Terms[At].second.polynomial() * Terms[At].first; };
  for (size_t Last = Terms.size(); Last-- > 0;)
    for (size_t First = Last + 1; First-- > 0;) {
      if ((First == Last ? ValueAt(Last) : ValueAt(First) + ValueAt(Last)) != Amount)
        continue;
      Formula Rest = Formula::number(0);
      for (const auto &[At, Term] : llvm::enumerate(Terms))
        if (At != First && At != Last)
          Rest = Formula::of(Term.first > 0 ? Formula::Add : Formula::Subtract, Rest, Term.second);
      return Formula{.Kind = Formula::DivideUp,
                     .Operands = {Rest, Divisor},
                     .Padding = {Terms[First].second, Terms[Last].second}};
    }
  return std::nullopt;
}

/// Knows (n + d - 1) / d and (n - 1) / d + 1.
Formula combined(Formula::Form Kind, const Formula &Left, const Formula &Right) {
  if (Kind == Formula::Divide)
    if (const std::optional<Formula> Rounded = unpadded(Left, Right.polynomial() - 1, Right))
      return *Rounded;
  const Formula &Other = Left.is(1) ? Right : Left;
  if (Kind == Formula::Add && (Left.is(1) || Right.is(1)) && Other.Kind == Formula::Divide)
    if (std::optional<Formula> Rounded = unpadded(Other.Operands[0], -1, Other.Operands[1])) {
      Rounded->IsNeverZero = true;
      return *Rounded;
    }
  return {.Kind = Kind, .Operands = {Left, Right}};
}

class Reader {
public:
  explicit Reader(const HostCode &Host) : Host(Host), Code(Host.survey()) {}

  Formula number(const Expr &Value) {
    if (const auto *Default = dyn_cast<CXXDefaultArgExpr>(&Value))
      return Formula::number(constantOf(*Default->getExpr(), Code.Context).value_or(0));
    if (const Expr &Spelled = spelledPartOf(Value); &Spelled != &Value)
      return number(Spelled);
    const std::optional<Span> Bytes = findSpan(Code, Value.getSourceRange());
    const Expr *Divisor = nullptr;
    std::optional<Formula> Parts = structureOf(Value, Divisor);
    if (Parts && !Parts->Node)
      Parts->Node = &Value;
    if (Parts && !Bytes)
      return *Parts;
    const std::optional<Span> Below =
        Divisor ? findSpan(Code, Divisor->getSourceRange()) : std::nullopt;
    const bool IsMacro = isFromMacro(bare(Value).IgnoreParenCasts()->getExprLoc());
    const bool HasIdiom = Parts && Parts->Kind == Formula::DivideUp && Below &&
                          Bytes->holds(*Below) && *Bytes != *Below &&
                          Value.IgnoreImplicit()->getType()->isIntegerType() &&
                          bindingOf(Value) == Formula::Operand;
    if (!Parts || (IsMacro && !HasIdiom)) {
      Formula Whole = leaf(Value);
      if (Parts)
        Whole.Definition = std::make_shared<Formula>(*Parts);
      return Whole;
    }
    if (HasIdiom) {
      Parts->Before = textOf(Code, Bytes->start().through(Below->start()));
      Parts->After = textOf(Code, Below->end().through(Bytes->end()));
    }
    spell(*Parts, Value);
    return *Parts;
  }

  Formula axis(const Expr &Shape, unsigned Axis) {
    const auto *Made = dyn_cast<CXXConstructExpr>(&uncopied(Shape));
    if (Made && Made->getNumArgs() == 3)
      return number(*Made->getArg(Axis));
    return member(uncopied(Shape), std::string(".") + "xyz"[Axis], Axis);
  }

  /// Axis is set if Object is a dim3.
  Formula member(const Expr &Object, const std::string &Path, std::optional<unsigned> Axis) {
    Formula Made = leaf(Object);
    Made.Key += Path;
    if (!Made.Text.empty())
      Made.Text = Made.source(Formula::Operand) + Path;
    Made.Binds = Formula::Operand;
    if (Axis)
      define(Made, Object, Axis);
    else if (const Expr *Given = fieldOf(Object, Path))
      Made.Definition = std::make_shared<Formula>(number(*Given));
    return Made;
  }

private:
  bool isFromMacro(SourceLocation Place) const {
    while (Place.isMacroID() && Code.sources().isMacroArgExpansion(Place))
      Place = Code.sources().getImmediateSpellingLoc(Place);
    return Place.isMacroID();
  }

  /// Without the parentheses that a macro puts round its argument.
  const Expr &spelledPartOf(const Expr &Value) const {
    const auto *Bracketed = dyn_cast<ParenExpr>(Value.IgnoreImpCasts());
    return Bracketed && !findSpan(Code, Value.getSourceRange())
               ? spelledPartOf(*Bracketed->getSubExpr())
               : Value;
  }

  void spell(Formula &Made, const Expr &Value) const {
    const std::optional<Span> Bytes = findSpan(Code, Value.getSourceRange());
    Made.Text = Bytes ? textOf(Code, *Bytes) : "";
    Made.Binds = bindingOf(Value);
    if (Bytes && Value.IgnoreImplicit()->getType()->isFloatingType()) {
      Made.Text = "(unsigned)" + Made.source(Formula::Operand);
      Made.Binds = Formula::Operand;
    }
  }

  Formula leaf(const Expr &Value) const {
    Formula Made{.Kind = Formula::Leaf, .Node = &Value, .Key = Host.keyOf(Value)};
    Made.Constant = constantOf(Value, Code.Context);
    spell(Made, Value);
    // A macro's name tells it from another that happens to have the same value.
    if (isFromMacro(bare(Value).getExprLoc()) && !isa<DeclRefExpr>(bare(Value)))
      Made.Key += Made.Text;
    return Made;
  }

  /// What a list in braces gives to one member of a struct that never changes.
  const Expr *fieldOf(const Expr &Object, StringRef Path) const {
    const VarDecl *Variable = variableOf(Object);
    const auto *List = dyn_cast<InitListExpr>(
        &uncopied(Variable && Host.isFixed(*Variable) ? *Variable->getInit() : Object));
    const CXXRecordDecl *Record = List ? List->getType()->getAsCXXRecordDecl() : nullptr;
    if (Record && !Record->isUnion() && Record->getNumBases() == 0 &&
        !(Variable && mentions(*List, *Variable)))
      for (const auto &[Field, Given] : llvm::zip(Record->fields(), List->inits()))
        if (Field->getName() == Path.drop_front() && Field->getType()->isIntegerType() &&
            !isa<CXXDefaultInitExpr, ImplicitValueInitExpr>(Given))
          return Given;
    return nullptr;
  }

  void define(Formula &Name, const Expr &Mention, std::optional<unsigned> Axis) {
    const VarDecl *Variable = variableOf(Mention);
    if (!Variable || !Host.isFixed(*Variable) || Depth >= MostDefinitions ||
        Code.Context.getTypeSize(Variable->getType()) < 32)
      return;
    const llvm::SaveAndRestore Deeper(Depth, Depth + 1);
    const Expr &Given = *Variable->getInit();
    Name.Variable = Variable;
    Name.Defined = {&Given, Axis.value_or(0)};
    Name.Definition = std::make_shared<Formula>(Axis ? axis(Given, *Axis) : number(Given));
  }

  /// Sets Divisor if Value is a rounded-up quotient in which that is spelled just once.
  std::optional<Formula> structureOf(const Expr &Value, const Expr *&Divisor) {
    const Expr *Node = &bare(Value);
    while (const auto *Cast = dyn_cast<ExplicitCastExpr>(Node)) {
      if (!Cast->getType()->isIntegerType() || Code.Context.getTypeSize(Cast->getType()) < 32)
        return std::nullopt;
      Node = &bare(*Cast->getSubExpr());
    }
    if (const auto *Call = dyn_cast<CallExpr>(Node))
      return called(*Call, Divisor);
    if (!Node->getType()->isIntegerType())
      return std::nullopt;
    if (const auto *Literal = dyn_cast<IntegerLiteral>(Node))
      return Formula::number(Literal->getValue().getZExtValue());
    if (isa<DeclRefExpr>(Node)) {
      Formula Name = leaf(*Node);
      define(Name, *Node, std::nullopt);
      return Name;
    }
    if (const auto *Member = dyn_cast<MemberExpr>(Node); Member && !Member->isArrow())
      if (const auto *Field = dyn_cast<FieldDecl>(Member->getMemberDecl()))
        return member(bare(*Member->getBase()), "." + Field->getNameAsString(),
                      Field->getParent()->getName() == "dim3"
                          ? std::optional(Field->getFieldIndex())
                          : std::nullopt);
    const auto *Both = dyn_cast<BinaryOperator>(Node);
    static const std::map<BinaryOperatorKind, Formula::Form> Kinds{{BO_Add, Formula::Add},
                                                                   {BO_Sub, Formula::Subtract},
                                                                   {BO_Mul, Formula::Multiply},
                                                                   {BO_Div, Formula::Divide}};
    if (!Both || !Kinds.contains(Both->getOpcode()))
      return std::nullopt;
    if (Both->getOpcode() == BO_Div && isFromMacro(Both->getOperatorLoc()))
      Divisor = &spelledPartOf(*Both->getRHS());
    return combined(Kinds.at(Both->getOpcode()), number(*Both->getLHS()), number(*Both->getRHS()));
  }

  std::optional<Formula> called(const CallExpr &Call, const Expr *&Divisor) {
    const FunctionDecl *Callee = Call.getDirectCallee();
    if (!Callee || isa<CXXMethodDecl>(Callee))
      return std::nullopt;
    const std::string Name = calleeName(Call);
    const bool IsLibrarys = Code.sources().isInSystemHeader(Callee->getLocation());
    if (IsLibrarys && (Name == "ceil" || Name == "ceilf"))
      return ceiling(*Call.getArg(0), Divisor);
    if (Call.getNumArgs() != 2 || !Call.getType()->isIntegerType())
      return std::nullopt;
    const std::vector<Formula> Given{number(*Call.getArg(0)), number(*Call.getArg(1))};
    if (IsLibrarys && (Name == "min" || Name == "max"))
      return Formula{.Kind = Name == "min" ? Formula::Min : Formula::Max, .Operands = Given};
    const Expr *Result = Depth < MostDefinitions ? soleResultOf(Callee) : nullptr;
    const llvm::SaveAndRestore Deeper(Depth, Depth + 1);
    const Expr *Unused = nullptr;
    const std::optional<Formula> Body = Result ? structureOf(*Result, Unused) : std::nullopt;
    const auto IsParameter = [&](unsigned Index) {
      const Formula &Operand = Body->Operands[Index];
      return Operand.Node &&
             variableOf(*Operand.Node) == Callee->getDefinition()->getParamDecl(Index);
    };
    if (!Body || Body->Kind != Formula::DivideUp || !IsParameter(0) || !IsParameter(1))
      return std::nullopt;
    // A template might not take a divisor of another type.
    Divisor = Callee->getPrimaryTemplate() ? nullptr : Call.getArg(1);
    return Formula{.Kind = Formula::DivideUp, .Operands = Given, .IsNeverZero = Body->IsNeverZero};
  }

  /// Of the quotient of two whole numbers, in floating point.
  std::optional<Formula> ceiling(const Expr &Real, const Expr *&Divisor) {
    const auto *Both = dyn_cast<BinaryOperator>(Real.IgnoreParenImpCasts());
    if (!Both || Both->getOpcode() != BO_Div || !Both->getType()->isFloatingType())
      return std::nullopt;
    Formula Made{.Kind = Formula::DivideUp};
    for (const Expr *Side : {Both->getLHS(), Both->getRHS()}) {
      Side = Side->IgnoreParens();
      while (Side->getType()->isFloatingType() && isa<CastExpr>(Side))
        Side = cast<CastExpr>(Side)->getSubExpr()->IgnoreParens();
      const auto *Literal = dyn_cast<FloatingLiteral>(Side);
      if (Literal && Literal->getValue().isInteger())
        Made.Operands.push_back(
            Formula::number(static_cast<int64_t>(Literal->getValueAsApproximateDouble())));
      else if (Side->getType()->isIntegerType())
        Made.Operands.push_back(number(*Side));
      else
        return std::nullopt;
      Divisor = Literal ? nullptr : Side;
    }
    return Made;
  }

  const HostCode &Host;
  const Survey &Code;
  unsigned Depth = 0;
};

} // namespace

std::vector<const Expr *> partsOfShape(const Expr &Shape) {
  std::vector<const Expr *> Parts;
  if (const auto *Made = dyn_cast<CXXConstructExpr>(&uncopied(Shape));
      Made && Made->getNumArgs() == 3)
    llvm::copy_if(Made->arguments(), std::back_inserter(Parts),
                  [](const Expr *Each) { return !isa<CXXDefaultArgExpr>(Each); });
  return Parts;
}

Formula formulaOf(const HostCode &Host, const Expr &Value) { return Reader(Host).number(Value); }

WrittenLaunch::WrittenLaunch(const HostCode &Host, const CUDAKernelCallExpr &Call,
                             const std::vector<KernelArgument> &Arguments)
    : Host(Host), Call(Call), Arguments(Arguments) {}

const std::string &WrittenLaunch::nameOf(const LaunchTerm &Part) const {
  const auto Found = std::ranges::find(Arguments, Part.Value, &KernelArgument::Offset);
  if (Found == Arguments.end())
    throw Refusal("the kernel has no argument at byte " + std::to_string(Part.Value));
  return Found->Name;
}

Home WrittenLaunch::homeOf(const LaunchTerm &Part) const {
  const CallExpr &Settings = *Call.getConfig();
  if (Part.Kind == LaunchTerm::SharedBytes)
    return {Settings.getArg(2)};
  if (Part.Kind != LaunchTerm::Argument)
    return {Settings.getArg(Part.Kind == LaunchTerm::Block), static_cast<unsigned>(Part.Value)};
  // Another instance of a template has other offsets, and a mere declaration may have other names.
  const FunctionDecl *Defined = Call.getDirectCallee()->getDefinition();
  const ASTContext &Context = Host.survey().Context;
  int64_t End = 0;
  for (const ParmVarDecl *Each : (Defined ? Defined : Call.getDirectCallee())->parameters()) {
    End = llvm::alignTo(End, Context.getTypeAlignInChars(Each->getType()).getQuantity()) +
          Context.getTypeSizeInChars(Each->getType()).getQuantity();
    if (Defined ? Each->getName() == StringRef(nameOf(Part)).split('.').first : Part.Value < End)
      return {Call.getArg(Each->getFunctionScopeIndex())};
  }
  throw Refusal("its launch has no argument for " + nameOf(Part));
}

Formula WrittenLaunch::valueOf(const LaunchTerm &Part) const {
  const auto [Whole, Axis] = homeOf(Part);
  const bool IsShape = Part.Kind == LaunchTerm::Grid || Part.Kind == LaunchTerm::Block;
  const size_t Dot = Part.Kind == LaunchTerm::Argument ? nameOf(Part).find('.') : std::string::npos;
  const std::string Path = IsShape                    ? std::string(".") + "xyz"[Axis]
                           : Dot != std::string::npos ? nameOf(Part).substr(Dot)
                                                      : "";
  const bool IsScalar = IsShape && partsOfShape(*Whole).size() == 1;
  if (const auto Local = Hoisted.find(Whole); Local != Hoisted.end() && !(IsScalar && Axis > 0)) {
    const std::string Name = Local->second + (IsScalar ? "" : Path);
    return {.Kind = Formula::Leaf, .Text = Name, .Key = Name};
  }
  Reader Read(Host);
  Formula Made = IsShape        ? Read.axis(*Whole, Axis)
                 : Path.empty() ? Read.number(*Whole)
                                : Read.member(uncopied(*Whole), Path, std::nullopt);
  const std::vector<const Expr *> Parts = IsShape ? partsOfShape(*Whole) : std::vector{Whole};
  if (!Parts.empty() && Axis >= Parts.size())
    return Made;
  const Expr &Written = Parts.empty() ? *Whole : *Parts[Axis];
  const auto Spelling = spellingOf(Written.getSourceRange());
  if (!Spelling || !Spelling->second)
    return Made;
  if (Made.Kind != Formula::Leaf && !isa<IntegerLiteral>(bare(Written)))
    Made = {.Kind = Formula::Leaf,
            .Node = &Written,
            .Key = Host.keyOf(Written),
            .Definition = std::make_shared<Formula>(Made)};
  Made.Text = textOf(Host.survey(), Spelling->first) + (IsShape && !Parts.empty() ? "" : Path);
  Made.Binds = bindingOf(Written);
  Made.IsInMacro = true;
  return Made;
}

Formula WrittenLaunch::formulaOf(const LaunchTerm &Term) const {
  return transform::formulaOf(Term, [&](const LaunchTerm &Part) { return valueOf(Part); });
}

std::optional<std::pair<Span, bool>> WrittenLaunch::spellingOf(SourceRange Tokens) const {
  const Survey &Code = Host.survey();
  if (const std::optional<Span> Bytes = findSpan(Code, Tokens))
    return std::pair(*Bytes, false);
  const SourceManager &Sources = Code.sources();
  const auto ExpansionOf = [&](SourceLocation Place) {
    while (Place.isMacroID() && Sources.isMacroArgExpansion(Place))
      Place = Sources.getImmediateSpellingLoc(Place);
    return Place.isMacroID() ? Sources.getFileID(Place) : FileID();
  };
  const FileID Macro = ExpansionOf(Call.getBeginLoc());
  if (Macro.isInvalid() || ExpansionOf(Tokens.getBegin()) != Macro ||
      ExpansionOf(Tokens.getEnd()) != Macro)
    return std::nullopt;
  const std::optional<Span> Bytes = findSpan(
      Code, {Sources.getSpellingLoc(Tokens.getBegin()), Sources.getSpellingLoc(Tokens.getEnd())});
  return Bytes ? std::optional(std::pair(*Bytes, true)) : std::nullopt;
}

} // namespace gpuopt::transform
