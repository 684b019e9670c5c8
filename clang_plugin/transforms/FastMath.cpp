/// sinf becomes __sinf, a / b __fdividef(a, b), and so on: see docs/transforms/fast-math.md.
#include "clang_plugin/transforms/kit/Purity.h"
#include "clang_plugin/transforms/math/Identities.h"

#include <cmath>

namespace gpuopt::transform {
namespace {

using Sites = std::vector<const MathSite *>;

/// A helper that stands in for an operation where its intrinsic alone would be wrong.
struct Wrapper {
  std::string Name;
  std::vector<std::string> Inputs{"x"};
  std::string Fast, Exact; ///< Expressions in Inputs. Exact is for any type.
  std::string Why = "Fewer instructions than the exact form, for a few bits of accuracy.";
};

Wrapper wrapperFor(const std::string &Operation) {
  if (Operation == "/")
    return {"fastDivide", {"x", "y"}, "__fdividef(x, y)", "x / y"};
  if (Operation == "pow")
    return {"fastPow",
            {"x", "y"},
            "x > 0.0f ? __powf(x, y) : powf(x, y)",
            "pow(x, y)",
            "__powf is quicker and less exact than powf, but needs a positive base."};
  if (Operation == "sqrt")
    return {"fastSqrt", {"x"}, "x == 0.0f ? x : x * rsqrtf(x)", "sqrt(x)"};
  const std::string Name =
      "fast" + std::string(1, llvm::toUpper(Operation[0])) + Operation.substr(1);
  return {Name, {"x"}, "__" + Operation + "f(x)", Operation + "(x)"};
}

std::string definitionOf(const Wrapper &Form, bool OnHost, bool ForAnyType) {
  std::vector<std::string> Floats;
  std::vector<std::string> Types;
  std::vector<std::string> Others;
  for (const std::string &Input : Form.Inputs) {
    Floats.push_back("float " + Input);
    Types.push_back("class " + StringRef(Input).upper());
    Others.push_back(StringRef(Input).upper() + " " + Input);
  }
  // Outside namespace std, the host may have only the function for double.
  std::string OfFloats = Form.Exact;
  if (const size_t Call = OfFloats.find('('); Call != std::string::npos)
    OfFloats.insert(Call, "f");
  const std::string Body =
      OnHost ? fmt::format("#ifdef __CUDA_ARCH__\nreturn {};\n#else\nreturn {};\n#endif", Form.Fast,
                           OfFloats)
             : "return " + Form.Fast + ";";
  std::string Text = fmt::format("// {}\n$ inline float @({}) {{\n{}\n}}\n", Form.Why,
                                 llvm::join(Floats, ", "), Body);
  if (ForAnyType)
    Text += fmt::format("// Other types stay exact.\ntemplate <{0}> $ inline auto @({1}) -> "
                        "decltype({2}) {{ return {2}; }}",
                        llvm::join(Types, ", "), llvm::join(Others, ", "), Form.Exact);
  return Text;
}

/// True if another instance or build may give the operation other types than float.
bool isGeneric(const Survey &Code, const MathSite &Site) {
  if (!Site.isDivision() && calleeName(cast<CallExpr>(Site.node())) != Site.Operation)
    return false;
  return !Site.isAlways(Precision::Float) || realNameIn(Code, Site.node());
}

/// True if it is the other arm of a choice that calls its intrinsic.
bool isFallback(const Survey &Code, const MathSite &Site) {
  const auto *Choice = dyn_cast_or_null<ConditionalOperator>(Code.userOf(Site.node()));
  return Choice && llvm::any_of(allIn<CallExpr>(*Choice), [&](const CallExpr *Call) {
           return calleeName(*Call) == "__" + Site.Operation + "f";
         });
}

/// False if the build's flags, or the compiler by itself, make it cheap.
bool isSlow(const KernelCode &Kernel, const MathSite &Site) {
  const UnitHeader &Build = Kernel.request().Source.Build;
  if (Site.Operation == "sqrt")
    return Build.PreciseSqrt == true;
  if (!Site.isDivision())
    return !Kernel.context().getLangOpts().GPUDeviceApproxTranscendentals &&
           !isFallback(Kernel.survey(), Site);
  const std::optional<double> Divisor = realConstantOf(Site.operand(1), Kernel.context());
  int Exponent = 0;
  return Build.PreciseDivision != false && !Kernel.context().getLangOpts().FastMath &&
         !(Divisor && std::abs(std::frexp(*Divisor, &Exponent)) == 0.5);
}

class Approximator {
public:
  Approximator(const KernelCode &Kernel, Draft &Edit, Sites Chosen)
      : Kernel(Kernel), Code(Kernel.survey()), Edit(Kernel, Edit), Chosen(std::move(Chosen)) {}

  void write() {
    std::set<const Stmt *> Divisors;
    for (const MathSite *Site : Chosen)
      if (Site->isDivision() && !runsOnHost(*Site->Chief.In))
        Divisors.insert(&bare(Site->operand(1)));
    std::set<std::string> SharedHelpers;
    for (const MathSite *Site : Chosen) {
      // A root that is divided by goes with its division.
      if (Site->Operation == "sqrt" && Divisors.contains(&Site->node()))
        continue;
      const FunctionDecl &Owner = *Site->Chief.In;
      if (Edit.attempt([&] { return approximate(*Site); }) && Owner.getIdentifier() &&
          !Owner.hasAttr<CUDAGlobalAttr>() && SharedHelpers.insert(Owner.getName().str()).second &&
          Kernel.isShared(Owner))
        Assumptions.push_back(fmt::format("other kernels that call {} can bear the error too",
                                          Owner.getName().str()));
    }
    Edit.finish();
    Edit.draft().loosen(FixClass::Approximate);
    Edit.draft().advise("use " + listedOnce(Changes));
    for (const std::string &Each : Assumptions)
      Edit.draft().assume(Each);
  }

private:
  bool approximate(const MathSite &Site) {
    if (writePowerOut(Edit, Site)) {
      Changes.emplace_back("products and roots for powers");
    } else if (multiplyByRoot(Edit, Site)) {
      Changes.emplace_back("rsqrtf for division by a root");
    } else if (Site.isDivision()) {
      divide(Site);
      Changes.emplace_back("__fdividef for division");
      Assumptions.emplace_back("no divisor passes 8e37");
    } else {
      call(Site);
    }
    return true;
  }

  void call(const MathSite &Site) {
    const auto &Call = cast<CallExpr>(Site.node());
    const std::string &Name = Site.Operation;
    requireSpelled(Code, Call.getCallee()->getSourceRange());
    Edit.replace(*Call.getCallee(), functionFor(Site));
    Changes.push_back(Name == "sqrt" ? "x * rsqrtf(x) for sqrtf"
                                     : fmt::format("__{0}f for {0}f", Name));
    if (Name == "sqrt")
      Assumptions.emplace_back("no root is taken of infinity");
    if (llvm::is_contained({"sin", "cos", "sincos", "tan"}, Name))
      Assumptions.emplace_back("angles stay small, since the error grows with them beyond pi");
  }

  void divide(const MathSite &Site) {
    const Expr &Top = Site.operand(0);
    const bool Assigns = cast<BinaryOperator>(Site.node()).isAssignmentOp();
    if (Assigns && llvm::any_of(allIn<Expr>(Top), [&](const Expr *Part) {
          return Part->isPRValue() && hasSideEffect(Kernel, *Part);
        }))
      throw Refusal("what is divided cannot be written twice");
    const std::string Inputs = Edit.argument(Top) + ", " + Edit.argument(Site.operand(1));
    Edit.replace(Site.node(), fmt::format("{}{}({})", Assigns ? Edit.text(Top) + " = " : "",
                                          functionFor(Site), Inputs));
  }

  /// __powf gives NaN for a negative base, as powf does only if the exponent is no whole number.
  bool needsGuard(const MathSite &Site) const {
    if (Site.Operation != "pow")
      return Site.Operation == "sqrt";
    return llvm::any_of(Site.Uses, [&](const Survey::Node &Use) {
      if (!isa<CallExpr>(Use.Code))
        return true;
      const double Exponent = realConstantOf(operandOf(*Use.Code, 1), Kernel.context()).value_or(0);
      return realConstantOf(operandOf(*Use.Code, 0), Kernel.context()).value_or(0) <= 0 &&
             Exponent == std::round(Exponent);
    });
  }

  std::string functionFor(const MathSite &Site) {
    if (!isGeneric(Code, Site) && !runsOnHost(*Site.Chief.In) && !needsGuard(Site))
      return Site.isDivision() ? "__fdividef" : "__" + Site.Operation + "f";
    if (Site.Operation == "sincos")
      throw Refusal("sincos is also compiled for the host, or for another type than float");
    const auto AnyAlike = [&](const auto &Needs) {
      return llvm::any_of(Chosen, [&](const MathSite *Other) {
        return Other->Operation == Site.Operation && Needs(*Other);
      });
    };
    const bool OnHost = AnyAlike([](const MathSite &Each) { return runsOnHost(*Each.Chief.In); });
    const bool ForAnyType = AnyAlike([&](const MathSite &Each) { return isGeneric(Code, Each); });
    const Wrapper Form = wrapperFor(Site.Operation);
    // An operand of another type would choose the overload that stays exact.
    for (unsigned Index = 0; ForAnyType && Index < Form.Inputs.size(); ++Index)
      if (precisionOf(bare(Site.operand(Index)).getType()) != Precision::Float)
        throw Refusal("it mixes an integer with a type that need not be float");
    return Edit.needHelper(*Site.Chief.In, OnHost, Form.Name,
                           definitionOf(Form, OnHost, ForAnyType));
  }

  const KernelCode &Kernel;
  const Survey &Code;
  NestedEdit Edit;
  Sites Chosen;
  std::vector<std::string> Changes, Assumptions;
};

} // namespace

void fastMath(const KernelCode &Kernel, Offers &Out) {
  if (Kernel.request().Allow < FixClass::Approximate || (!Kernel.lead() && fillsMemoryBus(Kernel)))
    return;
  const Survey &Code = Kernel.survey();
  const AllInstances Instances(Kernel);
  std::optional<SourceRange> InMacro;
  const std::vector<MathSite> All = mathSitesOf(Kernel, Instances, &InMacro);
  Sites Slow;
  for (const MathSite &Site : All)
    if (Site.isEver(Precision::Float) && isSlow(Kernel, Site) &&
        !Instances.isCutToWhole(Site.Chief))
      Slow.push_back(&Site);
  if (Slow.empty() && InMacro && Kernel.lead())
    requireSpelled(Code, *InMacro);

  const auto IsHot = [&](const MathSite &Site) {
    return Kernel.lead() ? Kernel.concerns(Site.node()) : isInLoop(Code, Site.node());
  };
  std::set<Sites> Offered{{}};
  const auto Offer = [&](const char *Set, double Share, const auto &Takes) {
    Sites Chosen;
    llvm::copy_if(Slow, std::back_inserter(Chosen), [&](auto *Site) { return Takes(*Site); });
    if (!Offered.insert(Chosen).second)
      return;
    const double Gain = llvm::none_of(Chosen, [&](auto *Site) { return IsHot(*Site); }) ? 0.1
                        : Kernel.lead()                                                 ? 1.0
                                                                                        : 0.4;
    Out.add(fmt::format("set={}", Set), [&](Draft &Edit) {
      Approximator(Kernel, Edit, Chosen).write();
      Edit.promise(1 + Gain * Share);
    });
  };
  Offer("hot", 0.95, IsHot);
  if (Kernel.lead() && !Kernel.seen())
    return;
  Offer("all", 1, [](const MathSite &) { return true; });
  // These are for when one kind of intrinsic is too inexact, or gains nothing.
  Offer("no-roots", 0.5, [](const MathSite &Site) { return Site.Operation != "sqrt"; });
  Offer("divisions", 0.3, [](const MathSite &Site) { return Site.isDivision(); });
  Offer("functions", 0.3, [](const MathSite &Site) { return !Site.isDivision(); });
}

} // namespace gpuopt::transform
