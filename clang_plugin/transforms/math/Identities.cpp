#include "clang_plugin/transforms/math/Identities.h"

#include <cmath>

namespace gpuopt::transform {
namespace {

/// Each product adds half an ulp, so this many stay within the 4 ulp that powf itself is allowed.
constexpr int LargestPower = 8;
/// A longer base is not written twice.
constexpr size_t LongestRepeated = 16;

constexpr const char *Square = R"(// Much cheaper than pow(x, 2).
template <class T> $ inline T @(T x) { return x * x; })";

constexpr const char *WholePower = R"(// Much cheaper than pow(x, N).
template <int N, class T> $ inline T @(T x) {
T product = x;
for (int i = 1; i < N; ++i) product *= x;
return product;
})";

/// "f" if the call names the function for float, and so converts its arguments to that.
std::string suffixOf(const Expr &Call) {
  return calleeName(cast<CallExpr>(Call)) == operationOf(Call) ? "" : "f";
}

/// The type to which an operand must be converted so that its own arithmetic is that of the call.
std::string conversionFor(const MathSite &Site, unsigned Index) {
  if (llvm::all_of(Site.Uses, [&](const Survey::Node &Use) {
        return precisionOf(bare(operandOf(*Use.Code, Index)).getType()) == precisionOf(*Use.Code);
      }))
    return "";
  if (!Site.isAlways(Precision::Float) && !Site.isAlways(Precision::Double))
    throw Refusal("the instances of its template call pow with different types");
  return Site.isAlways(Precision::Float) ? "float" : "double";
}

std::optional<double> constantOperandOf(const MathSite &Site, unsigned Index,
                                        const ASTContext &Context) {
  const std::optional<double> Value = realConstantOf(Site.operand(Index), Context);
  const bool IsShared = llvm::all_of(Site.Uses, [&](const Survey::Node &Use) {
    return precisionOf(*Use.Code) != Precision::Other &&
           realConstantOf(operandOf(*Use.Code, Index), Context) == Value;
  });
  // A named exponent may be given another value later, which a product would not follow.
  return IsShared && allIn<DeclRefExpr>(Site.operand(Index)).empty() &&
                 llvm::none_of(allIn<Expr>(Site.operand(Index)),
                               [](const Expr *Part) {
                                 return Part->getBeginLoc().isMacroID() ||
                                        isa<SubstNonTypeTemplateParmExpr>(Part);
                               })
             ? Value
             : std::nullopt;
}

bool isOne(const Expr &Value) {
  const Expr &Inner = bare(Value);
  const auto *Real = dyn_cast<FloatingLiteral>(&Inner);
  const auto *Whole = dyn_cast<IntegerLiteral>(&Inner);
  return Inner.getBeginLoc().isFileID() &&
         ((Real && Real->getValue().isExactlyValue(1)) || (Whole && Whole->getValue() == 1));
}

/// The call of sqrt that Divisor is, or that its variable was given and that still holds.
const Expr *rootIn(const KernelCode &Kernel, const Expr &Divisor) {
  const Expr *Value = &bare(Divisor);
  if (const VarDecl *Variable = variableOf(Divisor); Variable && Kernel.soleValueOf(*Variable)) {
    Value = &bare(*Kernel.soleValueOf(*Variable));
    if (operationOf(*Value) != "sqrt" || precisionOf(*Value) != precisionOf(Variable->getType()))
      return nullptr;
    const auto Inputs = plainInputsOf(Kernel, operandOf(*Value, 0));
    const Stmt &Setting = Kernel.statementOf(*Value);
    const std::vector<const Stmt *> Block = statementsOf(*Kernel.parentOf(Setting));
    if (!Inputs || std::any_of(llvm::find(Block, &Setting), Block.end(), [&](const Stmt *Later) {
          return disturbs(Kernel, *Later, *Inputs);
        }))
      return nullptr;
  }
  return operationOf(*Value) == "sqrt" ? Value : nullptr;
}

} // namespace

bool writePowerOut(NestedEdit &Edit, const MathSite &Site) {
  if (Site.Operation != "pow")
    return false;
  const ASTContext &Context = Edit.kernel().context();
  const bool OnHost = runsOnHost(*Site.Chief.In);
  const auto Converted = [&](unsigned Index) {
    const std::string Type = conversionFor(Site, Index);
    const std::string Text = Edit.argument(Site.operand(Index));
    return Type.empty() ? Text : fmt::format("{}({})", Type, Text);
  };
  const std::string Suffix = suffixOf(Site.node());
  if (constantOperandOf(Site, 0, Context) == 2) {
    Edit.replace(Site.node(), fmt::format("exp2{}({})", Suffix, Converted(1)));
    return true;
  }
  const double Exponent = constantOperandOf(Site, 1, Context).value_or(0);
  const bool IsHalf = Exponent != std::round(Exponent);
  const double Factors = std::abs(Exponent) * (IsHalf ? 2 : 1);
  if (Factors != std::round(Factors) || Factors == 0 || Factors > LargestPower || Exponent == 1)
    return false;

  // The host's library has no rsqrt.
  const bool InvertsRoot = IsHalf && Exponent < 0 && !OnHost;
  const bool Inverts = Exponent < 0 && !InvertsRoot;
  std::string Text = Converted(0);
  if (IsHalf)
    Text = fmt::format("{}sqrt{}({})", InvertsRoot ? "r" : "", Suffix, Text);
  const bool IsShort = Text.size() <= LongestRepeated && Text == Edit.operand(Site.operand(0)) &&
                       isa<DeclRefExpr, MemberExpr, ArraySubscriptExpr>(bare(Site.operand(0))) &&
                       !Site.operand(0).HasSideEffects(Context);
  if (IsShort && Exponent > 0 && Factors <= 3) {
    Edit.replaceByProduct(Site.node(),
                          llvm::join(std::vector(static_cast<size_t>(Factors), Text), " * "));
    return true;
  }
  if (Factors == 2)
    Text = fmt::format("{}({})", Edit.needHelper(*Site.Chief.In, OnHost, "square", Square), Text);
  else if (Factors > 2)
    Text =
        fmt::format("{}<{}>({})", Edit.needHelper(*Site.Chief.In, OnHost, "wholePower", WholePower),
                    Factors, Text);
  else if (!IsHalf && !IsShort)
    Text = "(" + Text + ")";
  if (Inverts)
    Edit.replaceByProduct(Site.node(), "1 / " + Text);
  else
    Edit.replace(Site.node(), Text);
  return true;
}

void multiplyBy(NestedEdit &Edit, const MathSite &Division, const std::string &Inverse) {
  const Expr &Dividend = Division.operand(0);
  if (cast<BinaryOperator>(Division.node()).isAssignmentOp())
    Edit.replace(Division.node(), Edit.text(Dividend) + " *= " + Inverse);
  else
    Edit.replace(Division.node(),
                 isOne(Dividend) ? Inverse : Edit.text(Dividend) + " * " + Inverse);
}

bool multiplyByRoot(NestedEdit &Edit, const MathSite &Site) {
  const KernelCode &Kernel = Edit.kernel();
  const Expr *Own = Site.useIn(Kernel);
  const Expr *Root = Own && operationOf(*Own) == "/" ? rootIn(Kernel, operandOf(*Own, 1)) : nullptr;
  if (!Root || runsOnHost(*Site.Chief.In) || Site.isEver(Precision::Other) ||
      precisionOf(*Root) != precisionOf(*Own) ||
      (suffixOf(*Root).empty() && !bare(operandOf(*Root, 0)).getType()->isRealFloatingType()))
    return false;
  multiplyBy(Edit, Site,
             fmt::format("rsqrt{}({})", suffixOf(*Root), Edit.argument(operandOf(*Root, 0))));
  return true;
}

std::optional<std::set<const VarDecl *>> plainInputsOf(const KernelCode &Kernel,
                                                       const Expr &Value) {
  std::set<const VarDecl *> Inputs;
  for (const Stmt *Part : allIn<Stmt>(Value)) {
    const auto *Both = dyn_cast<BinaryOperator>(Part);
    const auto *One = dyn_cast<UnaryOperator>(Part);
    const auto *Member = dyn_cast<MemberExpr>(Part);
    if (const VarDecl *Variable =
            isa<DeclRefExpr>(Part) ? variableOf(*cast<Expr>(Part)) : nullptr) {
      const bool IsFixed =
          Variable->getType().isConstQualified() || Variable->hasAttr<CUDAConstantAttr>();
      const bool Escapes = llvm::any_of(Kernel.mentionsOf(*Variable), [&](const Expr *Mention) {
        return Kernel.useOf(*Mention) == Use::Escape ||
               (Kernel.useOf(*Mention) != Use::Read &&
                Kernel.functionOf(*Mention) != Kernel.functionOf(Value));
      });
      if (Variable->getType()->isReferenceType() || Variable->getType().isVolatileQualified() ||
          (!IsFixed && (!Variable->hasLocalStorage() || Escapes)))
        return std::nullopt;
      Inputs.insert(Variable);
    } else if (!isa<DeclRefExpr, ParenExpr, CastExpr, FloatingLiteral, IntegerLiteral,
                    SubstNonTypeTemplateParmExpr, ConstantExpr>(Part) &&
               !(Both && (Both->isAdditiveOp() || Both->getOpcode() == BO_Mul ||
                          (Both->getOpcode() == BO_Div && !operationOf(*Both).empty()))) &&
               !(One && One->isArithmeticOp()) && !(Member && !Member->isArrow())) {
      return std::nullopt;
    }
  }
  return Inputs;
}

bool disturbs(const KernelCode &Kernel, const Stmt &Code,
              const std::set<const VarDecl *> &Variables) {
  const auto Hides = [&](const VarDecl *Declared) {
    return llvm::any_of(Variables,
                        [&](auto *Each) { return Each->getDeclName() == Declared->getDeclName(); });
  };
  return llvm::any_of(declaredIn(Code), Hides) ||
         llvm::any_of(allIn<DeclRefExpr>(Code), [&](const DeclRefExpr *Mention) {
           return Variables.contains(variableOf(*Mention)) && Kernel.useOf(*Mention) != Use::Read;
         });
}

} // namespace gpuopt::transform
