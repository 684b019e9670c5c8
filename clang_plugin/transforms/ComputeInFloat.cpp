/// 0.5 becomes 0.5f, M_PI float(M_PI), and pow powf. Where the code names its type T they become
/// T(0.5), T(M_PI) and the overload of pow for T, which leaves a build for double as it is.
#include "clang_plugin/frontend/Promotions.h"
#include "clang_plugin/frontend/SourceFacts.h"
#include "clang_plugin/transforms/math/MathSites.h"
#include "clang_plugin/transforms/math/NestedEdit.h"

#include <clang/AST/DeclTemplate.h>
#include <clang/Basic/SourceManager.h>

#include <cmath>

namespace gpuopt::transform {
namespace {

using TypeArguments = std::map<std::string, QualType>;

void addTypes(const TemplateParameterList &Names, const TemplateArgumentList &Given,
              TypeArguments &Into) {
  for (const auto &[Name, Argument] : llvm::zip(Names, Given.asArray()))
    if (Argument.getKind() == TemplateArgument::Type && !Name->isImplicit() &&
        Name->getIdentifier())
      Into.emplace(Name->getNameAsString(), Argument.getAsType());
}

/// Of the function's own template, and those around it.
TypeArguments typeArgumentsOf(const FunctionDecl &Function) {
  TypeArguments Found;
  for (const DeclContext *Scope = &Function; Scope; Scope = Scope->getParent()) {
    if (const auto *Instance = dyn_cast<FunctionDecl>(Scope);
        Instance && Instance->getPrimaryTemplate() && Instance->isTemplateInstantiation())
      addTypes(*Instance->getPrimaryTemplate()->getTemplateParameters(),
               *Instance->getTemplateSpecializationArgs(), Found);
    if (const auto *Class = dyn_cast<ClassTemplateSpecializationDecl>(Scope);
        Class && !Class->isExplicitSpecialization())
      if (const auto *Primary =
              dyn_cast<ClassTemplateDecl *>(Class->getSpecializedTemplateOrPartial()))
        addTypes(*Primary->getTemplateParameters(), Class->getTemplateArgs(), Found);
  }
  return Found;
}

/// Checks that float can hold what an expression's constants make of values near 1.
class RangeCheck {
public:
  explicit RangeCheck(const ASTContext &Context) : Context(Context) {}

  /// Returns the decimal exponent of Value. Throws Refusal if a part of it is out of range.
  double magnitudeOf(const Expr &Value) const {
    const Expr &Node = bare(Value);
    const auto *Both = dyn_cast<BinaryOperator>(&Node);
    const std::optional<double> Constant = realConstantOf(Node, Context);
    std::vector<double> Parts;
    if (precisionOf(Node.getType()) == Precision::Double || Both)
      for (const Stmt *Part : partsOf(Node))
        if (const auto *Inner = dyn_cast<Expr>(Part); Inner && Inner->getType()->isArithmeticType())
          Parts.push_back(checked(*Inner));
    if (Constant)
      return *Constant == 0 ? 0 : std::log10(std::abs(*Constant));
    if (Both && Both->isMultiplicativeOp() && Parts.size() == 2)
      return Both->getOpcode() == BO_Mul ? Parts[0] + Parts[1] : Parts[0] - Parts[1];
    return Parts.empty() || isa<CallExpr>(Node) ? 0 : std::ranges::max(Parts);
  }

private:
  double checked(const Expr &Part) const {
    // Half of float's exponents are left to the data.
    constexpr double ForConstants = 37, ForResults = 19;
    const double Magnitude = magnitudeOf(Part);
    const std::optional<double> Constant = realConstantOf(Part, Context);
    if (std::abs(Magnitude) > (Constant ? ForConstants : ForResults))
      throw Refusal("its constants are so large or small that float could overflow or underflow");
    if (const auto Rounded = static_cast<float>(Constant.value_or(0));
        Constant && std::abs(Rounded) == 1 && Rounded != *Constant)
      throw Refusal("float cannot tell one of its constants from 1");
    return Magnitude;
  }

  const ASTContext &Context;
};

/// An expression that is computed in double by accident.
struct Accident {
  Survey::Node Sink;
  Location Where;
  std::vector<const Expr *> Causes;
};

class Narrower {
public:
  explicit Narrower(const KernelCode &Kernel)
      : Kernel(Kernel), Code(Kernel.survey()), Instances(Kernel) {
    for (const Survey::Node &Each : Instances.nodes()) {
      const auto *Value = dyn_cast<Expr>(Each.Code);
      if (!Value || Value->getType().isNull())
        continue;
      std::vector<const Expr *> Causes;
      if (const std::optional<Promotion> Found = promotionAt(*Value, Code.Context, &Causes)) {
        for (const Expr *Cause : Causes)
          Accidental.insert({Cause, Each.In});
        Accidents.push_back({Each, Found->Where, std::move(Causes)});
      }
      if (isa<FloatingLiteral, CallExpr, ImplicitCastExpr>(Value) &&
          precisionOf(Value->getType()) == Precision::Double)
        Doubles[keyOf(*Value)].push_back(Each);
    }
  }

  void write(Draft &Into, bool Everywhere) const {
    NestedEdit Edit(Kernel, Into);
    std::map<Span, Change> Changes;
    bool InLoop = false;
    for (const Accident &Each : Accidents)
      if ((Everywhere || llvm::is_contained(Kernel.lead()->Places, Each.Where)) &&
          Edit.attempt([&] { return Changes.merge(changesFor(Each)), true; }))
        InLoop |= isInLoop(Code, *Each.Sink.Code);
    std::vector<std::pair<Span, Change>> InnerFirst(Changes.begin(), Changes.end());
    std::ranges::stable_sort(InnerFirst, {},
                             [](const auto &Each) { return Each.first.End - Each.first.Begin; });
    std::vector<std::string> Examples;
    for (const auto &[Bytes, Each] : InnerFirst) {
      const std::string New =
          Each.Text.empty() ? Each.Type + "(" + Edit.argument(*Each.Part) + ")" : Each.Text;
      Edit.replace(*Each.Part, New);
      if (Examples.size() < MostExamples)
        Examples.push_back(New);
    }
    Edit.finish();
    Into.loosen(FixClass::Rounding);
    Into.assume("no part of these expressions needs the range or the digits of double");
    Into.advise("compute in float, by writing " + listedOnce(Examples) +
                (InnerFirst.size() > MostExamples ? ", and the like" : ""));
    Into.promise(InLoop ? 2 : 1.2);
  }

private:
  static constexpr size_t MostExamples = 3;

  /// Puts Text in place of Part or, if that is empty, converts it to Type.
  struct Change {
    const Expr *Part;
    std::string Type, Text;
  };

  /// Equal for the instances of a template, and for the uses of a macro's argument.
  using Key = std::tuple<SourceLocation, SourceLocation, Stmt::StmtClass>;
  Key keyOf(const Expr &Value) const {
    return {Code.sources().getFileLoc(Value.getBeginLoc()),
            Code.sources().getSpellingLoc(Value.getEndLoc()), Value.getStmtClass()};
  }

  /// One that suits every use of the same text.
  std::string typeFor(const Accident &Whole, const Expr &Cause) const {
    const auto Found = Doubles.find(keyOf(Cause));
    const std::vector<Survey::Node> Same =
        Found == Doubles.end() ? std::vector<Survey::Node>{{&Cause, Whole.Sink.In}} : Found->second;
    for (const auto &Parameter : typeArgumentsOf(*Whole.Sink.In))
      if (llvm::all_of(Same, [&](const Survey::Node &Use) {
            const QualType Type = typeArgumentsOf(*Use.In)[Parameter.first];
            return !Type.isNull() &&
                   precisionOf(Type) ==
                       (Accidental.contains(Use) ? Precision::Float : Precision::Double);
          }))
        return Parameter.first;
    if (!llvm::all_of(Same, [&](const Survey::Node &Use) { return Accidental.contains(Use); }))
      throw Refusal("the same code is also used where it is meant to be double");
    const std::optional<RealName> Name = realNameIn(Code, *Whole.Sink.Code);
    return Name && Name->Means == Precision::Float ? Name->Spelling : "float";
  }

  std::map<Span, Change> changesFor(const Accident &Whole) const {
    if (Instances.isCutToWhole(Whole.Sink))
      throw Refusal(
          "its result is cut to a whole number, which other rounding could change by one");
    RangeCheck(Code.Context).magnitudeOf(*cast<Expr>(Whole.Sink.Code));
    std::map<Span, Change> Changes;
    for (const Expr *Cause : Whole.Causes) {
      const std::string Type = typeFor(Whole, *Cause);
      const auto *Call = dyn_cast<CallExpr>(Cause);
      for (const Change &Each : Call ? narrowCall(*Call, Type) : narrowConstant(*Cause, Type))
        Changes.emplace(spanOf(Code, Each.Part->getSourceRange()), Each);
    }
    return Changes;
  }

  std::vector<Change> narrowConstant(const Expr &Constant, const std::string &Type) const {
    // A macro is converted where it is used, and a difference as a whole, since it may cancel.
    const Expr *Whole = &Constant;
    for (const Expr *Above = Whole; Above && realConstantOf(*Above, Code.Context) &&
                                    precisionOf(Above->getType()) == Precision::Double;
         Above = dyn_cast_or_null<Expr>(Code.Parents.lookup(Above)))
      if (const auto *Both = dyn_cast<BinaryOperator>(Above);
          (Both && Both->isAdditiveOp()) || !findSpan(Code, Whole->getSourceRange()))
        Whole = Above;
    // The conversion's own parentheses take the place of those round a sum.
    if (const auto *Round = dyn_cast_or_null<ParenExpr>(Code.Parents.lookup(Whole));
        Round && isa<BinaryOperator>(Whole) && Round->getLParen().isFileID())
      Whole = Round;
    const std::string Text = textOf(Code, *Whole);
    const bool TakesSuffix = Type == "float" && isa<FloatingLiteral>(Whole) &&
                             (llvm::isDigit(Text[0]) || Text[0] == '.');
    return {{Whole, Type, TakesSuffix ? Text + "f" : ""}};
  }

  std::vector<Change> narrowCall(const CallExpr &Call, const std::string &Type) const {
    const FunctionDecl &Callee = *Call.getDirectCallee();
    const std::string Name = Callee.getNameAsString() + "f";
    if (Type == "float" &&
        !Code.Context.getTranslationUnitDecl()->lookup(&Code.Context.Idents.get(Name)).empty())
      return {{Call.getCallee(), Type, Name}};
    // The arguments choose the overload, and an integer would choose the one for double.
    std::vector<Change> Changes;
    for (const Expr *Input : Call.arguments())
      if (bare(*Input).getType()->isIntegerType() &&
          (!Input->getType()->isIntegerType() || Callee.getPrimaryTemplate()))
        Changes.push_back({Input, Type});
    return Changes;
  }

  const KernelCode &Kernel;
  const Survey &Code;
  AllInstances Instances;
  std::vector<Accident> Accidents;
  std::set<Survey::Node> Accidental;
  std::map<Key, std::vector<Survey::Node>> Doubles;
};

} // namespace

void computeInFloat(const KernelCode &Kernel, Offers &Out) {
  if (Kernel.request().Allow < FixClass::Rounding)
    return;
  const Narrower Writer(Kernel);
  const bool HasPlaces = Kernel.lead() && !Kernel.lead()->Places.empty();
  if (HasPlaces)
    Out.add("set=found", [&](Draft &Edit) { Writer.write(Edit, false); });
  if (!HasPlaces || Kernel.seen())
    Out.add("set=all", [&](Draft &Edit) { Writer.write(Edit, true); });
}

} // namespace gpuopt::transform
