/// Cheaper spellings of arithmetic that change only its rounding: see
/// docs/transforms/cheaper-forms.md.
#include "clang_plugin/transforms/math/Identities.h"

#include <cmath>

namespace gpuopt::transform {
namespace {

/// A type in which the site computes, spelled so that it suits all its uses. Empty if none does.
std::string typeOf(const Survey &Code, const MathSite &Site) {
  if (llvm::all_of(Site.Uses, [&](const Survey::Node &Use) {
        const std::optional<RealName> Name = realNameIn(Code, *Use.Code);
        return Name && Name->Means == precisionOf(*Use.Code);
      }))
    return realNameIn(Code, Site.node())->Spelling;
  return Site.isAlways(Precision::Float)    ? "float"
         : Site.isAlways(Precision::Double) ? "double"
                                            : "";
}

std::string oneAs(const std::string &Type) {
  return Type == "float" ? "1.0f" : Type == "double" ? "1.0" : Type + "(1)";
}

/// Operations on one value, which a statement above them can prepare for all.
struct Group {
  const Stmt *First = nullptr; ///< The statement above which that goes.
  const Expr *Value = nullptr;
  std::set<const VarDecl *> Inputs;
  std::string Type;
  std::vector<const MathSite *> Members;
  bool IsRepeated = false; ///< A member runs in a loop that First holds.
};

/// Sorts sites by the value of one operand.
class Grouper {
public:
  Grouper(const KernelCode &Kernel, unsigned Operand) : Kernel(Kernel), Operand(Operand) {}

  std::vector<Group> All;

  /// Sites must come in the order of the source.
  void add(const MathSite &Site, bool LeavesLoops) {
    const Expr *Own = Site.useIn(Kernel);
    const std::string Type = typeOf(Kernel.survey(), Site);
    if (!Own || Type.empty())
      return;
    const Expr &Value = operandOf(*Own, Operand);
    const auto Inputs = plainInputsOf(Kernel, Value);
    if (!Inputs || !findSpan(Kernel.survey(), Value.getSourceRange()))
      return;
    const Stmt *First = placeFor(*Own, *Inputs, LeavesLoops);
    if (!First)
      return;
    auto Known = llvm::find_if(All, [&](const Group &Each) {
      return Each.Inputs == *Inputs && Each.Type == Type && reaches(Each, *Own) &&
             textOf(Kernel.survey(), *Each.Value) == textOf(Kernel.survey(), Value);
    });
    Group &Chosen = Known == All.end() ? All.emplace_back(First, &Value, *Inputs, Type) : *Known;
    Chosen.Members.push_back(&Site);
    // The compiler moves an operation out of a loop if all of it stays the same.
    const auto Others = plainInputsOf(Kernel, *Own);
    Chosen.IsRepeated |= llvm::any_of(Kernel.loopsAround(*Own), [&](const Stmt *Loop) {
      return contains(*First, *Loop) && (!Others || disturbs(Kernel, *Loop, *Others));
    });
  }

private:
  /// The innermost statement of a block round Use, or with LeavesLoops the outermost loop, in which
  /// Inputs stay as they are.
  const Stmt *placeFor(const Expr &Use, const std::set<const VarDecl *> &Inputs,
                       bool LeavesLoops) const {
    const Stmt *Best = nullptr;
    bool LeftLoop = false;
    for (const Stmt *Inner = &Use;
         Kernel.parentOf(*Inner) && !isa<LambdaExpr>(Inner) && !disturbs(Kernel, *Inner, Inputs);
         Inner = Kernel.parentOf(*Inner)) {
      const Stmt *Outer = Kernel.parentOf(*Inner);
      LeftLoop |= LeavesLoops && isLoop(*Inner);
      // A jump to a later case must not pass a declaration.
      if (isa<CompoundStmt>(Outer) && !isa_and_nonnull<SwitchStmt>(Kernel.parentOf(*Outer)) &&
          Inner->getBeginLoc().isFileID() && (!Best || std::exchange(LeftLoop, false)))
        Best = Inner;
      if (Best == Inner)
        LeftLoop = false;
    }
    return Best;
  }

  /// True if what is computed above the group's first statement still holds at Use.
  bool reaches(const Group &Earlier, const Expr &Use) const {
    const std::vector<const Stmt *> Block = statementsOf(*Kernel.parentOf(*Earlier.First));
    if (Kernel.functionOf(Use) != Kernel.functionOf(*Earlier.First))
      return false;
    for (const Stmt *Each : llvm::make_range(llvm::find(Block, Earlier.First), Block.end())) {
      if (disturbs(Kernel, *Each, Earlier.Inputs))
        return false;
      if (contains(*Each, Use))
        return true;
    }
    return false;
  }

  const KernelCode &Kernel;
  unsigned Operand;
};

class Cheapener {
public:
  Cheapener(const KernelCode &Kernel, Draft &Edit, const std::vector<const MathSite *> &Sites)
      : Kernel(Kernel), Code(Kernel.survey()), Edit(Kernel, Edit), Sites(Sites) {}

  void write(bool WithReciprocals) {
    pairAngles();
    if (WithReciprocals)
      shareReciprocals();
    for (const MathSite *Site : Sites)
      Edit.attempt([&] { return rewrite(*Site, WithReciprocals); });
    Edit.finish();
    Edit.draft().loosen(FixClass::Rounding);
    Edit.draft().advise(listedOnce(Changes));
  }

  /// A guess at the fraction of the kernel's time that goes.
  double Saved = 0;

private:
  bool rewrite(const MathSite &Site, bool WithReciprocals) {
    const double Weight = isInLoop(Code, Site.node()) ? 1 : 0.3;
    if (const auto Known = Prepared.find(&Site); Known != Prepared.end()) {
      Site.isDivision() ? multiplyBy(Edit, Site, Known->second)
                        : Edit.replace(Site.node(), Known->second);
    } else if (writePowerOut(Edit, Site)) {
      Changes.emplace_back("write small powers as products and roots");
      Saved += 0.2 * Weight;
    } else if (multiplyByRoot(Edit, Site)) {
      Changes.emplace_back("multiply by rsqrt in place of dividing by sqrt");
    } else if (WithReciprocals && multiplyByConstant(Site)) {
      Changes.emplace_back("multiply by the reciprocals of constant divisors");
    } else {
      return false;
    }
    Saved += 0.1 * Weight;
    return true;
  }

  bool isExactDivision(const MathSite &Site) const {
    return Site.isDivision() && (Site.isEver(Precision::Double) ||
                                 Kernel.request().Source.Build.PreciseDivision != false);
  }

  bool multiplyByConstant(const MathSite &Site) {
    // Within this, a number and its reciprocal are both normal floats.
    constexpr int WidestExponent = 125;
    const std::optional<double> Divisor =
        isExactDivision(Site) ? realConstantOf(Site.operand(1), Kernel.context()) : std::nullopt;
    const std::string Type = typeOf(Code, Site);
    int Exponent = 0;
    // The compiler itself multiplies by the reciprocal of a power of two.
    if (!Divisor || Type.empty() || std::abs(std::frexp(*Divisor, &Exponent)) <= 0.5 ||
        std::abs(Exponent) > WidestExponent)
      return false;
    multiplyBy(Edit, Site, fmt::format("({} / {})", oneAs(Type), Edit.operand(Site.operand(1))));
    return true;
  }

  /// As "inv" and the name of Value's variable, if it has just one.
  std::string nameFor(const Group &Each, const std::string &Prefix, const char *Otherwise) {
    const auto *Member = dyn_cast<MemberExpr>(&bare(*Each.Value));
    const std::string Subject = Member ? Member->getMemberDecl()->getNameAsString()
                                : Each.Inputs.size() == 1
                                    ? (*Each.Inputs.begin())->getNameAsString()
                                    : Otherwise;
    return Edit.draft().freshName(*Kernel.functionOf(*Each.First), Prefix + " " + Subject);
  }

  void pairAngles() {
    Grouper Angles(Kernel, 0);
    for (const MathSite *Site : Sites)
      if ((Site->Operation == "sin" || Site->Operation == "cos") && !runsOnHost(*Site->Chief.In) &&
          !Kernel.context().getLangOpts().GPUDeviceApproxTranscendentals)
        Angles.add(*Site, false);
    for (const Group &Each : Angles.All) {
      if (llvm::all_equal(llvm::map_range(Each.Members, std::mem_fn(&MathSite::Operation))))
        continue;
      const std::string Sine = nameFor(Each, "sin", "angle");
      const std::string Cosine = nameFor(Each, "cos", "angle");
      Edit.draft().addBefore(Kernel, *Each.First,
                             fmt::format("{0} {1}, {2};\nsincos{3}({4}, &{1}, &{2});", Each.Type,
                                         Sine, Cosine, Each.Type == "float" ? "f" : "",
                                         Edit.argument(*Each.Value)));
      for (const MathSite *Site : Each.Members)
        Prepared[Site] = Site->Operation == "sin" ? Sine : Cosine;
      Changes.emplace_back("get an angle's sine and cosine from one sincos");
    }
  }

  /// As in `const float inverse = 1 / x;`, which sharing would only give a second name.
  bool isNamedReciprocal(const MathSite &Site) const {
    const Expr *Own = Site.useIn(Kernel);
    return Own && realConstantOf(Site.operand(0), Kernel.context()) == 1.0 &&
           isa_and_nonnull<DeclStmt>(Kernel.parentOf(*Own));
  }

  void shareReciprocals() {
    Grouper Divisors(Kernel, 1);
    for (const MathSite *Site : Sites)
      if (isExactDivision(*Site) && !realConstantOf(Site->operand(1), Kernel.context()) &&
          !isNamedReciprocal(*Site))
        Divisors.add(*Site, true);
    std::vector<std::string> Inverted;
    for (const Group &Each : Divisors.All) {
      if (Each.Members.size() < 2 && !Each.IsRepeated)
        continue;
      const std::string Name = nameFor(Each, "inv", "divisor");
      Edit.draft().addBefore(
          Kernel, *Each.First,
          fmt::format("{}const {} {} = {} / {};",
                      Inverted.empty() ? "// Multiplying is much cheaper than dividing.\n" : "",
                      Each.Type, Name, oneAs(Each.Type), Edit.operand(*Each.Value)));
      for (const MathSite *Site : Each.Members)
        Prepared[Site] = Name;
      Inverted.push_back(Edit.argument(*Each.Value));
    }
    if (Inverted.empty())
      return;
    Changes.push_back("divide by " + listedOnce(Inverted) + " only once");
    Edit.draft().assume("no divisor is so small or large that its reciprocal is out of range");
  }

  const KernelCode &Kernel;
  const Survey &Code;
  NestedEdit Edit;
  const std::vector<const MathSite *> &Sites;
  std::map<const MathSite *, std::string> Prepared; ///< The variable that holds its shared part.
  std::vector<std::string> Changes;
};

} // namespace

void cheaperForms(const KernelCode &Kernel, Offers &Out) {
  if (Kernel.request().Allow < FixClass::Rounding || (!Kernel.lead() && fillsMemoryBus(Kernel)))
    return;
  const AllInstances Instances(Kernel);
  const std::vector<MathSite> All = mathSitesOf(Kernel, Instances);
  std::vector<const MathSite *> Sites;
  for (const MathSite &Site : All)
    if ((Kernel.seen() || Kernel.concerns(Site.node())) && !Instances.isCutToWhole(Site.Chief))
      Sites.push_back(&Site);
  for (const bool WithReciprocals : {true, false})
    Out.add(WithReciprocals ? "set=all" : "set=functions", [&](Draft &Edit) {
      Cheapener Writer(Kernel, Edit, Sites);
      Writer.write(WithReciprocals);
      Edit.promise(1 + std::min(Writer.Saved, 0.8) * (WithReciprocals ? 1 : 0.5));
    });
}

} // namespace gpuopt::transform
