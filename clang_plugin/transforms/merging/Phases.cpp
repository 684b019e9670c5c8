#include "clang_plugin/transforms/merging/Phases.h"

#include "clang_plugin/transforms/merging/Preloads.h"

#include <llvm/ADT/MapVector.h>

namespace gpuopt::transform::merging {
namespace {

/// Of a thread's registers, about so many may wait for loads.
constexpr unsigned MostLoadsInFlight = 48;

class RunWriter {
public:
  RunWriter(Interleaving &Whole, const std::vector<Step> &Run, const Turnout &Loading,
            const Turnout &Finishing)
      : Whole(Whole), Kernel(Whole.Kernel), Run(Run), Loading(Loading), Finishing(Finishing),
        Facts{Whole.Merged.Index, Whole.Varying, Whole.Kept,
              MostLoadsInFlight / Whole.Merged.Factor,
              !Finishing.Mask.empty() || (Whole.Merged.hasSurplus() && Finishing.SkipsSurplus)},
        Loads(findPreloads(Kernel, Whole.Edit, Run, Facts)), Text(Whole.Text) {}

  std::string write() {
    for (const Preload &Load : Loads)
      Last = std::max(Last, Load.Phase + 1);
    for (Phase = 0; Phase <= Last; ++Phase) {
      Slice &Own = Slices.emplace_back();
      Variables Needed;
      bool HasLater = false;
      slice(Run, Own, Needed, HasLater);
    }
    std::string Ahead;
    for (const Preload &Load : Loads)
      Ahead += declare(Load);
    for (const auto &[Each, Name] : Saved)
      Ahead += fmt::format("{} {}[{}];\n",
                           *typeNameOf(Kernel, Each->definition(Kernel).first->getType()), Name,
                           Whole.Merged.Count);
    std::string Loops;
    std::string After;
    for (Phase = 0; Phase <= Last; ++Phase) {
      for (const Preload &Load : Loads)
        if (Load.Phase == Phase - 1 && Phase > 0)
          substitute(Load);
      if (Phase == Last)
        shareAtomics(Run, Ahead, After);
      if (const std::string Body = print(Run); !Body.empty())
        Loops += Whole.Merged.loop(Body, Phase == Last ? Finishing : Loading);
    }
    return Ahead + Loops + After;
  }

private:
  /// The steps that one phase does.
  struct Slice {
    std::set<const Step *> Steps;
    std::set<const Step *> Restored; ///< Those of them whose value an earlier phase has saved.
  };

  std::string element(const std::string &Array) const {
    return Array + "[" + Whole.Merged.Item + "]";
  }

  std::string nameOf(const Preload &Load) const {
    const std::string &Name = Names.at(&Load);
    return Load.Phase == Preload::ForAllItems ? Name : element(Name);
  }

  std::string declare(const Preload &Load) {
    const VarDecl *Target = Load.Before->Declared;
    const bool IsValue =
        Target && writtenValueOf(*Target) && &bare(*writtenValueOf(*Target)) == Load.Access->Node;
    const std::string Name = Names[&Load] = Whole.Edit.freshName(
        Kernel.function(), wordsFor("loaded", IsValue ? Target->getName() : Load.Access->At.Name));
    if (Load.Phase != Preload::ForAllItems) {
      ++Whole.Preloads;
      return fmt::format("{} {}[{}];\n", Load.Type, Name, Whole.Merged.Count);
    }
    ++Whole.SharedLoads;
    const std::string Value = Text.text(*Load.Access->Node);
    substitute(Load);
    return fmt::format("{}{} {} = {};\n", Load.Access->Type->isPointerType() ? "" : "const ",
                       Load.Type, Name, Value);
  }

  const CompoundAssignOperator *updateOf(const Expr &Place) const {
    const auto *Update = dyn_cast<CompoundAssignOperator>(Kernel.parentOf(Place));
    return Update && Update->getLHS() == &Place ? Update : nullptr;
  }

  void substitute(const Preload &Load) {
    for (const Expr *Place : Load.Places)
      if (const CompoundAssignOperator *Update = updateOf(*Place))
        spellUpdate(Kernel, Text, *Update, nameOf(Load));
      else
        Text.replace(*Place, nameOf(Load));
  }

  /// The variables that Code still names once the loads of earlier phases are taken out of it.
  void need(const Stmt &Code, const Variables &Uses, Variables &Needed) const {
    std::set<const Stmt *> Replaced;
    for (const Preload &Load : Loads)
      for (const Expr *Place : Load.Places)
        if (Load.Phase < Phase && !updateOf(*Place))
          Replaced.insert(Place);
    const Variables Before = variablesIn(Code);
    const Variables After = variablesIn(Code, Replaced);
    for (const VarDecl *Each : Uses)
      if (After.contains(Each) || !Before.contains(Each))
        Needed.insert(Each);
  }

  bool wasDone(const Step &Each) const {
    return llvm::any_of(llvm::drop_end(Slices),
                        [&](const Slice &Earlier) { return Earlier.Steps.contains(&Each); });
  }

  /// True if an earlier phase keeps its value for this one, rather than have it computed again.
  bool restores(const Step &Each) {
    const auto [Variable, Value] = Each.definition(Kernel);
    if (!Variable || !wasDone(Each))
      return false;
    if (Whole.Kept.contains(Variable))
      return true;
    if (!isCostly(Kernel, *Value) || !Variable->getType()->isScalarType() ||
        isa<InitListExpr>(Value) || !typeNameOf(Kernel, Variable->getType()))
      return false;
    if (!Saved.contains(&Each))
      Saved[&Each] =
          Whole.Edit.freshName(Kernel.function(), wordsFor("saved", Variable->getName()));
    return true;
  }

  /// Walks backwards, and keeps what this phase's loads need, or in the last phase all that is left
  /// to do. Returns whether it kept any of Steps.
  bool slice(const std::vector<Step> &Steps, Slice &Into, Variables &Needed, bool &HasLater) {
    bool HasAny = false;
    for (const Step &Each : llvm::reverse(Steps)) {
      bool Keeps = false;
      if (Each.Kind == Step::Branch || Each.Kind == Step::Block) {
        Keeps = slice(Each.Else, Into, Needed, HasLater);
        Keeps |= slice(Each.Body, Into, Needed, HasLater);
        const Step Condition =
            Each.Kind == Step::Branch ? footprintOf(Kernel, *Each.branch().getCond()) : Step{};
        Keeps |= Phase == Last && !wasDone(Each);
        if (Keeps && Condition.Code)
          need(*Condition.Code, Condition.Uses, Needed);
      } else {
        Keeps = (Each.exits() && HasLater) ||
                llvm::any_of(Each.Sets,
                             [&](const VarDecl *Set) {
                               return Set->hasLocalStorage() && Needed.contains(Set);
                             }) ||
                (Phase == Last && Each.How != Step::Recomputed && !wasDone(Each));
        if (Keeps && restores(Each)) {
          Into.Restored.insert(&Each);
          Keeps = Saved.contains(&Each);
        } else if (Keeps && Each.Code) {
          need(Each.Declared && Each.Declared->hasInit() ? *Each.Declared->getInit() : *Each.Code,
               Each.Uses, Needed);
        } else if (Keeps) {
          Needed.insert(Each.Uses.begin(), Each.Uses.end());
        }
      }
      if (Keeps)
        Into.Steps.insert(&Each);
      for (const Preload &Load : Loads)
        if (Load.Before == &Each && Load.Phase == Phase) {
          need(*Load.Access->Node, variablesIn(*Load.Access->Node), Needed);
          for (const Clause &Part : Load.Conditions)
            need(*Part.Test, variablesIn(*Part.Test), Needed);
          Keeps = true;
        }
      HasAny |= Keeps;
      HasLater |= Keeps;
    }
    return HasAny;
  }

  /// Sums what the items add to one address, and adds it once. Nothing after it in the run may
  /// depend on that. Returns false once it has met such a step.
  bool shareAtomics(const std::vector<Step> &Steps, std::string &Ahead, std::string &After) {
    for (const Step &Each : llvm::reverse(Steps)) {
      if (Each.Kind == Step::Branch && isPure(Kernel, *Each.branch().getCond())) {
        if (!shareAtomics(Each.Else, Ahead, After) || !shareAtomics(Each.Body, Ahead, After))
          return false;
      } else if (!shareAtomic(Each, Ahead, After) &&
                 (!Each.Does.Accesses.empty() || Each.Does.cooperates())) {
        return false;
      }
    }
    return true;
  }

  bool shareAtomic(const Step &Each, std::string &Ahead, std::string &After) {
    const auto *Call = dyn_cast_or_null<CallExpr>(Each.Code);
    if (!Call || calleeName(*Call) != "atomicAdd" || !Call->getBeginLoc().isFileID() ||
        llvm::is_contained(Kernel.functions(), Call->getDirectCallee()->getDefinition()) ||
        !isKnownAhead(Kernel, *Call->getArg(0), Run, Facts))
      return false;
    const QualType Sum = bare(*Call->getArg(0)).getType()->getPointeeType();
    const QualType Added = bare(*Call->getArg(1)).getType();
    if (Sum.isNull() || !Sum->isArithmeticType() || !Added->isArithmeticType() ||
        (Sum->isIntegerType() ? !Added->isIntegerType()
                              : Kernel.request().Allow < FixClass::Rounding) ||
        !typeNameOf(Kernel, Sum))
      return false;
    if (!Sum->isIntegerType())
      Whole.Edit.loosen(FixClass::Rounding);
    const Survey &Code = Kernel.survey();
    const std::string Name = Whole.Edit.freshName(Kernel.function(), "items sum");
    const Span Bytes = spanOf(Code, Call->getSourceRange());
    const Span Value = spanOf(Code, Call->getArg(1)->getSourceRange());
    Ahead += fmt::format("{} {} = 0;\n", *typeNameOf(Kernel, Sum), Name);
    // The address need only be valid if some item would have used it.
    After = fmt::format("if ({0} != 0) atomicAdd({1}, {0});\n", Name, Text.text(*Call->getArg(0))) +
            After;
    Text.replace(Bytes.start().through(Value.start()), Name + " += ");
    Text.replace(Value.end().through(Bytes.end()), "");
    ++Whole.SharedAtomics;
    return true;
  }

  /// True if its old text serves as it is, with Text's changes.
  bool isIntact(const Step &Each) const {
    const auto IsIntact = [&](const Step &Part) {
      return Part.Code && Slices[Phase].Steps.contains(&Part) && !Saved.contains(&Part) &&
             !Slices[Phase].Restored.contains(&Part) && isIntact(Part);
    };
    return Phase == Last && llvm::all_of(Each.Body, IsIntact) && llvm::all_of(Each.Else, IsIntact);
  }

  std::string nestedText(const Step &Each) {
    const auto Braced = [&](const std::vector<Step> &Steps) {
      const std::string Inner = print(Steps);
      const bool IsOneLine = llvm::count(Inner, '\n') == 1 && Each.Else.empty();
      return IsOneLine && Each.Kind == Step::Branch ? Inner : "{\n" + Inner + "}";
    };
    if (Each.Kind == Step::Block)
      return Braced(Each.Body);
    std::string Result = "if (" + Text.text(*Each.branch().getCond()) + ") " + Braced(Each.Body);
    if (const std::string Else = print(Each.Else); !Else.empty())
      Result += " else {\n" + Else + "}";
    return StringRef(Result).rtrim().str();
  }

  std::string statementText(const Step &Each) {
    if (Each.Kind == Step::MadeUp)
      return Each.Text;
    if (Each.Kind != Step::Simple && Each.Kind != Step::Loop && !isIntact(Each))
      return nestedText(Each);
    const auto [Variable, Value] = Each.definition(Kernel);
    const bool IsRestored = Slices[Phase].Restored.contains(&Each);
    Copy Own = Text;
    if (IsRestored)
      Own.replace(*Value, element(Saved.lookup(&Each)));
    std::string Result;
    if (Each.Declared && Whole.Kept.contains(Each.Declared))
      Result = fmt::format("{} = {};", element(Each.Declared->getNameAsString()),
                           Own.text(*writtenValueOf(*Each.Declared)));
    else
      Result = Each.Declared ? declarationText(Kernel, Own, Each) : Own.statement(*Each.Code);
    if (Saved.contains(&Each) && !IsRestored)
      Result += fmt::format("\n{} = {};", element(Saved.lookup(&Each)), Variable->getName().str());
    return Result;
  }

  std::string loadText(const Preload &Load) const {
    std::vector<std::string> Tests;
    for (const Clause &Part : Load.Conditions)
      Tests.push_back(clauseText(Text, Part));
    return fmt::format("{}{} = {};\n",
                       Tests.empty() ? "" : "if (" + llvm::join(Tests, " && ") + ") ", nameOf(Load),
                       Text.text(*Load.Access->Node));
  }

  std::string print(const std::vector<Step> &Steps) {
    std::string Result;
    for (const Step &Each : Steps) {
      for (const Preload &Load : Loads)
        if (Load.Before == &Each && Load.Phase == Phase)
          Result += loadText(Load);
      if (!Slices[Phase].Steps.contains(&Each))
        continue;
      const bool IsLastTime = llvm::none_of(llvm::drop_begin(Slices, Phase + 1), [&](auto &Later) {
        return Later.Steps.contains(&Each);
      });
      const bool HasComments =
          IsLastTime && Whole.Commented.emplace(Each.Code, Each.Declared).second;
      Result += HasComments ? Each.Above + statementText(Each) + Each.Beside : statementText(Each);
      Result += "\n";
    }
    return Result;
  }

  Interleaving &Whole;
  const KernelCode &Kernel;
  const std::vector<Step> &Run;
  const Turnout &Loading, &Finishing;
  const RunFacts Facts;
  const std::vector<Preload> Loads;
  Copy Text;
  std::map<const Preload *, std::string> Names;
  llvm::MapVector<const Step *, std::string> Saved;
  std::vector<Slice> Slices;
  int Phase = 0;
  int Last = 0;
};

} // namespace

std::string writeRun(Interleaving &Whole, const std::vector<Step> &Run, const Turnout &Loading,
                     const Turnout &Finishing) {
  return RunWriter(Whole, Run, Loading, Finishing).write();
}

} // namespace gpuopt::transform::merging
