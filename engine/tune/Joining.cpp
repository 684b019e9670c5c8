#include "engine/tune/Joining.h"

#include "analyzers/Statistics.h"
#include "engine/tune/Stacking.h"
#include "model/Assumptions.h"
#include "support/Stop.h"
#include "toolchain/Patch.h"

#include <fmt/core.h>

#include <utility>

namespace gpuopt {
namespace {

/// Kernels that were not searched are checked for so long past the budget.
constexpr Seconds Overtime{8};
/// Checks that take no longer are made again however late it is.
constexpr Seconds QuickChecks{1};

/// Where the first new parameter goes.
unsigned endOf(const KernelSource &Kernel) {
  unsigned End = 0;
  for (const KernelArgument &Each : Kernel.Arguments)
    End = std::max(End, Each.Offset + Each.Bytes);
  return (End + sizeof(int) - 1) / sizeof(int) * sizeof(int);
}

bool sharesText(const TunableKernel &One, const TunableKernel &Other) {
  return One.About.Kernel.Where == Other.About.Kernel.Where;
}

/// What the joined edit does to one kernel.
struct Effect {
  const TunableKernel *Kernel;
  const TunableKernel *Cause;  ///< The winner that changes it.
  std::optional<Speedup> Gain; ///< Absent if it could not be tried.
  std::vector<CheckResult> Checks;
  std::string Failure;
  bool Compiles = true;
};

class Joiner {
public:
  Joiner(const std::vector<TunableKernel> &Kernels, const StudyContext &Shared, Builder &Compilers,
         const Deadline &End)
      : Kernels(Kernels), Shared(Shared), Compilers(Compilers), End(End) {
    for (const TunableKernel &Each : Kernels)
      if (Each.Won)
        Winners.push_back(&Each);
    std::ranges::stable_sort(Winners, std::greater{}, [](const TunableKernel *Each) {
      return Each->Report->TotalUs.value_or(0) * (1 - 1 / Each->Won->Result.Gain.Value);
    });
  }

  /// Drops winners until all that are left hold together.
  std::vector<Effect> settle(double AllKernelsUs) {
    for (;;) {
      const Drafts Texts = joined();
      const std::vector<Effect> Effects = effectsOf(Texts);
      // Edits of different lines can still clash, as when both declare one name.
      if (Winners.size() > 1 && !std::ranges::all_of(Effects, &Effect::Compiles) &&
          !std::exchange(StacksAll, true))
        continue;
      const size_t Before = Winners.size();
      for (const TunableKernel *Each : std::vector(Winners))
        if (const std::string Why = faultOf(*Each, Effects, AllKernelsUs); !Why.empty())
          drop(*Each, Why);
      if (Winners.size() == Before)
        return Effects;
    }
  }

  /// As it stands among the others.
  const Winner &winnerFor(const TunableKernel &Kernel) const { return Joint.at(&Kernel); }

private:
  void drop(const TunableKernel &Loser, const std::string &Why) {
    Loser.Report->Notes.push_back(
        {"not-tuned", fmt::format("its best edit gains {:.2f}x, and was left out: {}",
                                  Loser.Won->Result.Gain.Value, Why)});
    std::erase(Winners, &Loser);
  }

  /// Makes Later's edit again on top of those of the Earlier winners that are in its way.
  void stack(const TunableKernel &Later, const std::vector<const TunableKernel *> &Earlier) {
    SourceEdit Below;
    std::vector<Winner *> Sharers;
    for (const TunableKernel *Each : Earlier)
      if (SourceEdit Trial = *Joint.at(Each).Result.Edit;
          StacksAll || !merge(Trial, *Later.Won->Result.Edit)) {
        merge(Below, *Joint.at(Each).Result.Edit);
        Sharers.push_back(&Joint.at(Each));
      }
    if (Sharers.empty())
      return;
    const Candidate Again =
        takenAgain(Later, withEdit({}, Below.Replacements, Below.FileHashes), Compilers);
    Winner &Own = Joint.at(&Later);
    if (std::exchange(Own.LaunchChanges, Again.LaunchChanges) != Again.LaunchChanges)
      Own.CodeHash.clear();
    Sharers.push_back(&Own);
    shareEdit(Sharers, Again.Texts);
  }

  Drafts joined() {
    Joint.clear();
    std::vector<const TunableKernel *> Earlier;
    for (const TunableKernel *Each : std::vector(Winners)) {
      Joint.emplace(Each, *Each->Won);
      try {
        stack(*Each, Earlier);
        Earlier.push_back(Each);
      } catch (const Error &Cause) {
        drop(*Each, fmt::format("a hotter kernel's edit changes the same code, and {}. Apply the "
                                "patch, and tune again",
                                Cause.what()));
      }
    }
    SourceEdit Whole;
    for (const TunableKernel *Each : Earlier)
      if (!merge(Whole, *Joint.at(Each).Result.Edit)) {
        drop(*Each,
             "a hotter kernel's edit changes the same lines. Apply the patch, and tune again");
        return joined();
      }
    return withEdit({}, Whole.Replacements, Whole.FileHashes);
  }

  BuiltTwin build(const TunableKernel &Kernel, const Drafts &Texts) const {
    return Compilers.build(*Kernel.About.Command, Texts, Kernel.About.Recipe);
  }

  bool changes(const Drafts &Texts, const TunableKernel &Kernel) const {
    try {
      return build(Kernel, Texts).CodeHash != build(Kernel, {}).CodeHash;
    } catch (const Error &) {
      return true;
    }
  }

  /// Null if the edits leave it as it is.
  const TunableKernel *causeFor(const TunableKernel &Kernel, const Drafts &Texts) const {
    if (std::ranges::count(Winners, &Kernel) > 0)
      return &Kernel;
    for (const TunableKernel *Each : Winners)
      if (sharesText(*Each, Kernel))
        return Each;
    const auto Reads = [&](const auto &File) { return Kernel.Files.contains(File.first); };
    if (std::ranges::none_of(Texts, Reads) || !changes(Texts, Kernel))
      return nullptr;
    const auto Alone = std::ranges::find_if(
        Winners, [&](const TunableKernel *Each) { return changes(Each->Won->Texts, Kernel); });
    return Alone == Winners.end() ? Winners.back() : *Alone;
  }

  void tryOut(Effect &Into, const BuiltTwin &Code) {
    const TunableKernel &Kernel = *Into.Kernel;
    const Winner &Won = winnerFor(*Into.Cause);
    if (Into.Cause == &Kernel && Code.CodeHash == Won.CodeHash) {
      Into.Gain = Won.Result.Gain;
      Into.Checks = Won.Result.Checks;
      return;
    }
    if (!Kernel.Kept || (End.left() < Seconds(0) && Into.Cause != &Kernel))
      return;
    Shared.Status.begin(Kernel.Report->Name);
    Shared.Status.step("checking it with the other kernels' edits");
    FixClass Class = Won.Result.Class;
    for (const TunableKernel *Each : Winners)
      if (Into.Cause == &Kernel && Each->Won->Result.Class > Class &&
          changes(Each->Won->Texts, Kernel))
        Class = Each->Won->Result.Class;
    const EditedImage Edit = editedImageOf(
        Code,
        sharesText(*Into.Cause, Kernel)
            ? forInstance(Won.LaunchChanges, Into.Cause->About.Kernel, Kernel.About.Kernel)
            : std::vector<LaunchChange>{},
        Class);
    const ShapeTrial Main =
        tryShape(Shared.Worker, *Kernel.Kept, Kernel.Kept->Load, Edit, Timing::Steady);
    Into.Checks = {Main.Check};
    // The winner's own checks were of other machine code.
    if (Into.Cause == &Kernel && !hasFailed(Main.Check)) {
      if (End.left() > Seconds(0) || Won.CheckTime < QuickChecks)
        Into.Checks =
            checkWinner(Shared, *Kernel.Kept, Edit, std::max(End.left(), QuickChecks)).Checks;
      else
        Into.Checks.push_back(
            {"thorough", CheckResult::NotRun,
             "the edit passed by itself, and no time was left to repeat that in the whole patch"});
    }
    if (const auto Failed = std::ranges::find_if(Into.Checks, hasFailed);
        Failed != Into.Checks.end()) {
      Into.Failure = Failed->Message;
    } else if (Main.Tried && !Main.Tried->TwinUs.empty()) {
      Into.Gain = gainIn(*Main.Tried, 0);
      Into.Gain->Compiler = Kernel.About.Command->Compiler;
      Into.Gain->Assumes = Won.Result.Gain.Assumes;
    }
  }

  /// A winner that breaks Kernel's whole file by itself. If they only clash, the least valuable.
  const TunableKernel *culpritFor(const TunableKernel &Kernel) const {
    std::vector<std::future<BuiltTwin>> Alone;
    for (const TunableKernel *Each : Winners)
      Alone.push_back(inBackground([&, Each] {
        return Compilers.buildWhole(*Kernel.About.Command, Each->Won->Texts, Kernel.About.Recipe);
      }));
    for (size_t Index = 0; Index < Winners.size(); ++Index) {
      try {
        Alone[Index].get();
      } catch (const Error &) {
        return Winners[Index];
      }
    }
    return Winners.back();
  }

  std::vector<Effect> effectsOf(const Drafts &Texts) {
    std::vector<Effect> All;
    if (Winners.empty())
      return All;
    std::vector<std::future<const TunableKernel *>> Causes;
    for (const TunableKernel &Each : Kernels)
      Causes.push_back(inBackground([&] { return causeFor(Each, Texts); }));
    // The files are compiled side by side. What fails here fails again below.
    std::vector<std::future<BuiltTwin>> Compiling;
    for (const TunableKernel *Each : Winners)
      Compiling.push_back(inBackground([&, Each] {
        return Compilers.buildWhole(*Each->About.Command, Texts, Each->About.Recipe);
      }));
    for (size_t Index = 0; Index < Kernels.size(); ++Index) {
      Effect Next{&Kernels[Index], Causes[Index].get()};
      if (!Next.Cause)
        continue;
      try {
        Next.Compiles = false;
        const KernelVersions::Subject &About = Kernels[Index].About;
        Shared.Status.step("compiling the patch");
        const BuiltTwin Code = Compilers.buildWhole(*About.Command, Texts, About.Recipe);
        Next.Compiles = true;
        const std::tuple Key(Next.Kernel, Next.Cause, Code.CodeHash);
        if (!Tried.contains(Key)) {
          tryOut(Next, Code);
          Tried.emplace(Key, Next);
        }
        Next = Tried.at(Key);
      } catch (const Error &Cause) {
        Next.Failure = Cause.what();
        if (!Next.Compiles && Winners.size() > 1)
          Next.Cause = culpritFor(Kernels[Index]);
      }
      All.push_back(std::move(Next));
    }
    return All;
  }

  static std::string faultOf(const TunableKernel &Winner, const std::vector<Effect> &Effects,
                             double AllKernelsUs) {
    double SavedUs = 0;
    for (const Effect &Each : Effects) {
      if (Each.Cause != &Winner)
        continue;
      if (!Each.Failure.empty())
        return "in " + Each.Kernel->Report->Name.substr(0, 100) + ", " + Each.Failure;
      if (Each.Gain)
        SavedUs += Each.Kernel->Report->TotalUs.value_or(0) * (1 - 1 / Each.Gain->Value);
    }
    const bool OthersFailed =
        std::ranges::any_of(Effects, [](auto &Each) { return !Each.Failure.empty(); });
    return OthersFailed || AllKernelsUs >= LeastProgramGain * (AllKernelsUs - SavedUs)
               ? ""
               : "with the other kernels that it changes, the program gains under 1%";
  }

  const std::vector<TunableKernel> &Kernels;
  const StudyContext &Shared;
  Builder &Compilers;
  Deadline End;
  std::vector<const TunableKernel *> Winners; ///< Those that save most first.
  std::map<const TunableKernel *, Winner> Joint;
  bool StacksAll = false;
  std::map<std::tuple<const TunableKernel *, const TunableKernel *, std::string>, Effect> Tried;
};

} // namespace

std::vector<LaunchChange> forInstance(std::vector<LaunchChange> Changes, const KernelSource &From,
                                      const KernelSource &To) {
  if (From.Symbol == To.Symbol)
    return Changes;
  const auto Move = [&](auto &Offset, unsigned &Bytes) {
    const auto Old = std::ranges::find(From.Arguments, Offset, &KernelArgument::Offset);
    if (Old == From.Arguments.end()) {
      Offset = Offset - endOf(From) + endOf(To);
      return;
    }
    const auto New = std::ranges::find(To.Arguments, Old->Name, &KernelArgument::Name);
    if (New == To.Arguments.end())
      throw Error(To.Name + " has no argument " + Old->Name);
    Offset = New->Offset;
    Bytes = New->Bytes;
  };
  const std::function<void(LaunchTerm &)> Visit = [&](LaunchTerm &Term) {
    if (Term.Kind == LaunchTerm::Argument)
      Move(Term.Value, Term.Bytes);
    std::ranges::for_each(Term.Operands, Visit);
  };
  for (LaunchChange &Change : Changes) {
    // These move the captures of From's own lambda.
    std::erase_if(Change.Arguments, [](const ArgumentChange &Each) { return Each.Name.empty(); });
    std::ranges::for_each(Change.Grid, Visit);
    std::ranges::for_each(Change.Block, Visit);
    Visit(Change.SharedBytes);
    for (ArgumentChange &Each : Change.Arguments) {
      Move(Each.Offset, Each.Bytes);
      Visit(Each.Value);
    }
  }
  return Changes;
}

Tuned tuningOfProgram(const std::vector<const KernelReport *> &Kernels, double AllKernelsUs) {
  Tuned Whole;
  SourceEdit Edit;
  std::array<double, 3> AfterUs{AllKernelsUs, AllKernelsUs, AllKernelsUs};
  for (const KernelReport *Kernel : Kernels) {
    if (!Kernel->Tuning || !Kernel->Tuning->Withdrawn.empty())
      continue;
    const Tuned &Own = *Kernel->Tuning;
    const std::array Gains{Own.Gain.Value, Own.Gain.Low, Own.Gain.High};
    for (size_t Which = 0; Which < Gains.size(); ++Which)
      AfterUs[Which] -= Kernel->TotalUs.value_or(0) * (1 - 1 / Gains[Which]);
    Whole.Class = std::max(Whole.Class, Own.Class);
    Whole.Candidates += Own.Candidates;
    Whole.Gain.Compiler = Own.Gain.Compiler;
    Whole.Gain.Agreement = std::max(Whole.Gain.Agreement, Own.Gain.Agreement);
    Whole.Gain.MaxError = std::max(Whole.Gain.MaxError, Own.Gain.MaxError);
    addAssumptions(Whole.Gain.Assumes, Own.Gain.Assumes);
    // Kernels that only share another's edit had no search of their own.
    if (Own.Candidates == 0)
      continue;
    merge(Edit, *Own.Edit);
    for (TuneStep Step : Own.Steps) {
      Step.Kernel = Kernel->Name;
      Whole.Steps.push_back(std::move(Step));
    }
  }
  if (Edit.Replacements.empty())
    return Whole;
  Whole.Gain.Value = AllKernelsUs / AfterUs[0];
  Whole.Gain.Low = AllKernelsUs / AfterUs[1];
  Whole.Gain.High = AllKernelsUs / AfterUs[2];
  Whole.Edit = std::move(Edit);
  return Whole;
}

Tuned joinWinners(const std::vector<TunableKernel> &Kernels, const StudyContext &Shared,
                  Builder &Compilers, double AllKernelsUs, const Deadline &SearchEnd) {
  const Deadline End = Deadline::in(std::max(SearchEnd.left() + Overtime, Overtime / 4));
  std::vector<const KernelReport *> Reports;
  Joiner Together(Kernels, Shared, Compilers, End);
  for (const Effect &Each : Together.settle(AllKernelsUs)) {
    KernelReport &Report = *Each.Kernel->Report;
    if (!Each.Gain) {
      Report.Notes.push_back({"changed-unchecked",
                              "the edit of " + Each.Cause->Report->Name.substr(0, 100) +
                                  " changes this kernel too, and it could not be replayed, or not "
                                  "in time. Run your own test."});
      continue;
    }
    Report.Tuning = Together.winnerFor(*Each.Cause).Result;
    Report.Tuning->Gain = *Each.Gain;
    Report.Tuning->Checks = Each.Checks;
    if (Each.Cause != Each.Kernel)
      Report.Tuning->Candidates = 0;
    Reports.push_back(&Report);
  }
  Tuned Whole = tuningOfProgram(Reports, AllKernelsUs);
  if (Whole.Edit)
    addDiff(*Whole.Edit);
  return Whole;
}

} // namespace gpuopt
