#include "analyzers/Statistics.h"
#include "cli/Commands.h"
#include "cli/Terminal.h"
#include "cli/estimate/LaunchPlan.h"
#include "cli/repair/Prediction.h"
#include "cli/repair/Repair.h"
#include "cli/repair/StoredRun.h"
#include "cli/repair/Verification.h"
#include "engine/ReplayedLaunch.h"
#include "model/RunLayout.h"
#include "report/UserText.h"
#include "rules/Wording.h"
#include "support/Json.h"
#include "support/Paths.h"
#include "support/Symbols.h"
#include "toolchain/Rebuild.h"
#include "toolchain/Request.h"
#include "toolchain/UnitFinder.h"

#include <fmt/core.h>

namespace gpuopt {
namespace {

/// A kernel of the run whose input was kept.
struct Subject {
  KeptLaunch Kept;
  const KernelReport *Report;
};

bool isCalled(const std::string &Symbol, const std::string &Name) {
  return Symbol == Name || displayName(Symbol) == Name || identifierOf(Symbol) == Name;
}

/// An edit may have changed the kernel's parameter types, or made a template of it. It is not one
/// that the run knows under a name of its own.
std::vector<std::string> successorsOf(const std::string &Old, std::vector<std::string> Symbols,
                                      const Analysis &Run) {
  const auto Matching = [&](const auto &NameOf) {
    std::vector<std::string> Found;
    std::ranges::copy_if(Symbols, std::back_inserter(Found),
                         [&](const std::string &New) { return NameOf(New) == NameOf(Old); });
    return Found;
  };
  if (std::vector<std::string> Same = Matching(portableName); !Same.empty())
    return Same;
  for (const KernelReport &Other : Run.Kernels)
    std::erase_if(Symbols,
                  [&](auto &New) { return portableName(New) == portableName(Other.Symbol); });
  const std::vector<std::string> Namesakes = Matching(displayName);
  return Namesakes.empty() ? Matching(identifierOf) : Namesakes;
}

/// The captured bytes are passed as they are, so only the last parameters may have gone.
void checkParameters(const KernelSource &Old, const KernelSource *New) {
  if (!New || Old.Arguments.empty())
    return;
  const auto Layout = [](const KernelArgument &Each) {
    return std::tie(Each.Kind, Each.Offset, Each.Bytes);
  };
  if (const auto Other =
          std::ranges::mismatch(New->Arguments, Old.Arguments, {}, Layout, Layout).in1;
      Other != New->Arguments.end())
    throw Error("its parameter " + Other->Name +
                " is not one of the captured launch, so the program has to be run again");
}

/// The one value that all the launches in the source give to a part of the shape.
template <class T>
std::optional<T> constantOf(const KernelSource &Kernel, std::optional<T> LaunchSite::*Part) {
  const auto Agrees = [&](const LaunchSite &Site) {
    return Site.*Part == Kernel.Launches[0].*Part;
  };
  return !Kernel.Launches.empty() && std::ranges::all_of(Kernel.Launches, Agrees)
             ? Kernel.Launches[0].*Part
             : std::nullopt;
}

class Verifier {
public:
  Verifier(const VerifyArguments &Arguments, const Analysis &Run)
      : Arguments(Arguments), Run(Run), File(realPath(Arguments.File)),
        Given(GivenLaunch(
                  {.Grid = Arguments.Grid, .Block = Arguments.Block, .Values = Arguments.Values})
                  .Parts),
        Subjects(subjects()), Worker(Run.Gpu.value().Uuid),
        Builds(compilationsOf(Arguments.Run, Run, Arguments.Build, Arguments.Flags)) {}

  Verification run() {
    const std::set<Path> Sources = sourcesThatRead();
    if (Sources.empty()) {
      Rebuild Copy(commandOfUnknownFile(), Builds, Tools);
      const std::vector<std::string> Symbols = Copy.symbols();
      for (const Subject &Each : Subjects)
        if (!Arguments.NewName.empty() || !successorsOf(Each.Kept.Symbol, Symbols, Run).empty())
          check(Each, Copy);
    }
    std::map<Path, Rebuild> Rebuilt;
    for (const Path &Source : Sources)
      Rebuilt.try_emplace(Source, Builds.commandFor(Source), Builds, Tools);
    for (const Subject &Each : Subjects)
      if (const auto Found = Rebuilt.find(sourceOf(Each)); Found != Rebuilt.end())
        check(Each, Found->second);
    if (Result.Kernels.empty())
      throw Error(fmt::format("{} has none of the kernels whose input was kept: {}. For one that "
                              "has a new name, use -k and --as.",
                              Arguments.File.string(), namesOf(Subjects)));
    Result.Notes = Worker.takeDisturbances();
    noteKernelsWithoutInput();
    for (const std::string &Name : Arguments.Ignored)
      if (std::ranges::none_of(Result.Kernels, [&](auto &Each) {
            return std::ranges::count(Each.Ignored, Name) > 0;
          }))
        Result.Notes.push_back({"not-ignored", "no kernel that ran has a buffer " + Name});
    return std::move(Result);
  }

private:
  static Path sourceOf(const Subject &Kernel) {
    return Kernel.Kept.Source.empty() ? Path() : realPath(Kernel.Kept.Source);
  }

  static std::string namesOf(const std::vector<Subject> &Some) {
    std::vector<std::string> Names;
    for (const Subject &Each : Some)
      Names.push_back(abbreviate(Each.Report->Name, 80));
    return listed(Names);
  }

  /// The hottest first.
  std::vector<Subject> subjects() const {
    std::vector<KeptLaunch> Kept = keptLaunchesOf(Arguments.Run);
    std::vector<Subject> All;
    for (const KernelReport &Kernel : Run.Kernels) {
      const auto Own = std::ranges::find_if(Kept, [&](const KeptLaunch &Each) {
        return Each.Symbol == Kernel.Symbol &&
               (Each.Kernel.Where.File.empty() || Each.Kernel.Where.File.ends_with(Kernel.File));
      });
      if (Own != Kept.end() &&
          (Arguments.Kernel.empty() || isCalled(Kernel.Symbol, Arguments.Kernel)))
        All.push_back({*Own, &Kernel});
    }
    if (All.empty() || !Run.Gpu)
      throw Error(fmt::format("{} keeps no replayed input for {}. Only that of kernels with a "
                              "worthwhile fix stays: to keep all, use gpuopt run --keep.",
                              Arguments.Run.string(),
                              Arguments.Kernel.empty() ? "any kernel" : Arguments.Kernel));
    if (All.size() > 1 && !Arguments.NewName.empty())
      throw Error("--as needs -k, to choose one of " + namesOf(All));
    for (const auto &Value : Given.Values)
      if (std::ranges::none_of(All, [&](const Subject &Each) {
            return std::ranges::any_of(Each.Kept.Kernel.Arguments, [&](const KernelArgument &Own) {
              return Own.Name == Value.first && isNumber(Own);
            });
          }))
        throw Error(fmt::format("--arg names {}, which is no number among the parameters of {}",
                                Value.first, namesOf(All)));
    return All;
  }

  std::set<Path> sourcesThatRead() {
    std::set<Path> Holders;
    std::set<Path> All;
    for (const Subject &Each : Subjects) {
      if (Each.Kept.Source.empty())
        continue;
      All.insert(sourceOf(Each));
      if (sourceOf(Each) == File || realPath(Each.Kept.Kernel.Where.File) == File)
        Holders.insert(sourceOf(Each));
    }
    return Holders.empty() ? Builds.readersOf({File}, All, Tools) : Holders;
  }

  /// A file that the run does not know is taken for an edited copy of one that it does.
  ScanCommand commandOfUnknownFile() const {
    const auto Namesake = std::ranges::find(
        Subjects, File.filename(), [](const Subject &Each) { return sourceOf(Each).filename(); });
    const Path Original = sourceOf(Namesake == Subjects.end() ? Subjects[0] : *Namesake);
    if (Original.empty() || Builds.sources().contains(File))
      return Builds.commandFor(File);
    return commandForCopy(Builds.commandFor(Original), Original, File);
  }

  std::string symbolIn(Rebuild &Edited, const Subject &Kernel) const {
    std::vector<std::string> Found = Edited.symbols();
    if (Arguments.NewName.empty())
      Found = successorsOf(Kernel.Kept.Symbol, Found, Run);
    else
      std::erase_if(Found, [&](auto &Symbol) { return !isCalled(Symbol, Arguments.NewName); });
    if (Found.size() == 1)
      return Found[0];
    std::ranges::transform(Found, Found.begin(), displayName);
    throw Error((Found.empty() ? "the edited file has no kernel of that name"
                               : "it may now be any of " + listed(Found)) +
                ". Name it with -k and --as.");
  }

  /// Each part is the one given, or else the edited source's, an edit's or the recorded one.
  LaunchShape launchOf(const KernelSource &Old, const KernelSource *New,
                       const LaunchShape &Recorded, const LaunchShape &Otherwise) const {
    const auto Choose = [&]<class T>(std::optional<T> LaunchSite::*Part, const T &Was,
                                     const T &Else) {
      // Constants that were not those of the recorded launch belong to another.
      const bool Describes = New && constantOf(Old, Part).value_or(Was) == Was;
      return (Given.*Part).value_or(Describes ? constantOf(*New, Part).value_or(Else) : Else);
    };
    const double Bytes = Recorded.DynamicSharedBytes;
    return {Choose(&LaunchSite::Grid, Recorded.Grid, Otherwise.Grid),
            Choose(&LaunchSite::Block, Recorded.Block, Otherwise.Block),
            Arguments.SharedBytes.value_or(Choose(&LaunchSite::SharedBytes, Bytes, Bytes))};
  }

  /// The input is loaded first, while the compilers work.
  void replay(const Subject &Kernel, Rebuild &Edited, VerifiedKernel &Into) {
    LoadRequest Load = Kernel.Kept.Load;
    Load.Rtol = Arguments.Rtol.value_or(Load.Rtol);
    Load.Atol = Arguments.Atol.value_or(Load.Atol);
    const Capsule Input = readJson<Capsule>(Path(Load.Folder) / layout::CapsuleFile);
    const std::optional<LaunchShape> OfEdits = recallPrediction(*Kernel.Report, File, Into);
    Status.step("loading its input");
    Worker.load(Load);

    Status.step("compiling");
    Into.Symbol = symbolIn(Edited, Kernel);
    const KernelSource *Source = Edited.sourceOf(Into.Symbol);
    checkParameters(Kernel.Kept.Kernel, Source);
    Into.Launch =
        launchOf(Kernel.Kept.Kernel, Source, Input.Launch, OfEdits.value_or(Input.Launch));
    BuiltTwin Image = Edited.image(Into.Symbol, *Into.Launch, Input);
    for (const KernelArgument &Each : Kernel.Kept.Kernel.Arguments)
      if (const auto Value = Given.Values.find(Each.Name);
          Value != Given.Values.end() && isNumber(Each))
        Image.Image.Changed.push_back(valueFor(Each, Value->second));

    Status.step("timing");
    const AnalysisOptions Options;
    std::optional<Ceilings> NoPeaks;
    std::optional<Note> NoCounters;
    const StudyContext Shared{Options, Tools, Worker, Status, NoPeaks, NoCounters};
    const auto Named = namedAddresses(Kernel.Kept.Kernel, Input);
    // Buffers may share an allocation, which is compared or ignored as a whole.
    const auto NamesIn = [&](const std::vector<Region> &Places) {
      std::vector<std::string> Names;
      for (const auto &[Name, Address] : Named)
        if (std::ranges::any_of(Places, [&](auto &Place) { return Place.contains(Address); }))
          Names.push_back(Name);
      return Names;
    };
    std::vector<uint64_t> Ignored;
    for (const Region &Place : Input.Regions)
      if (const std::vector<std::string> Names = NamesIn({Place});
          std::ranges::find_first_of(Names, Arguments.Ignored) != Names.end()) {
        Ignored.push_back(Place.Address);
        std::ranges::copy(Names, std::back_inserter(Into.Ignored));
      }
    const Trial Race = ReplayedLaunch(Shared, Input)
                           .race(Image, nullptr, FixClass::Rounding, Timing::Steady, Ignored);
    Into.Differing = NamesIn(Race.Differing);
    Into.Agreement = Race.Verdict;
    Into.MaxError = Race.MaxError;
    if (Race.Verdict == Outputs::Different)
      return;
    Into.Achieved = speedupFromPairs(Race.AgainstUs, Race.TwinUs);
    Into.BeforeUs = medianOf(Race.AgainstUs);
    Into.AfterUs = medianOf(Race.TwinUs);
  }

  void check(const Subject &Kernel, Rebuild &Edited) {
    VerifiedKernel &Into = Result.Kernels.emplace_back(Kernel.Report->Name);
    Status.begin(Into.Name);
    try {
      replay(Kernel, Edited, Into);
    } catch (const ReplayFailure &Failure) {
      if (Failure.isAboutTheMachine())
        throw;
      // An edit that makes the kernel fault or hang has been shown to be wrong.
      if (Failure.isTheTwinsFault())
        Into.Agreement = Outputs::Different;
      Into.Failure = Failure.what();
    } catch (const Error &Cause) {
      Edited.symbols(); // A file that does not compile is one error, not one for each kernel.
      Into.Failure = Cause.what();
    }
  }

  void noteKernelsWithoutInput() {
    std::vector<std::string> Names;
    for (const KernelReport &Kernel : Run.Kernels)
      if (Arguments.Kernel.empty() && !Kernel.File.empty() &&
          File.string().ends_with(Kernel.File) &&
          std::ranges::count(Subjects, &Kernel, &Subject::Report) == 0)
        Names.push_back(abbreviate(Kernel.Name, 80));
    if (!Names.empty())
      Result.Notes.push_back({"no-input", "no input was kept for " + listed(Names) +
                                              ". To keep all, use gpuopt run --keep."});
  }

  const VerifyArguments &Arguments;
  const Analysis &Run;
  Path File;
  LaunchSite Given;
  std::vector<Subject> Subjects;
  Replayer Worker;
  Compiler Tools;
  Compilations Builds;
  Progress Status;
  Verification Result;
};

} // namespace

int verify(const VerifyArguments &Arguments) {
  const Analysis Run = readReport(Arguments.Run);
  if (std::error_code Ignored; !std::filesystem::is_regular_file(Arguments.File, Ignored))
    throw Error("there is no file " + Arguments.File.string());
  const Verification Result = Verifier(Arguments, Run).run();
  print(stdout, Arguments.Format == "json" ? toJson(Result, JsonStyle::Indented) + "\n"
                                           : textOf(Result, colourFor(stdout)));
  if (std::ranges::count(Result.Kernels, Outputs::Different, &VerifiedKernel::Agreement) > 0)
    return 1;
  return std::ranges::all_of(Result.Kernels, [](auto &Each) { return Each.Failure.empty(); })
             ? 0
             : CouldNotRun;
}

} // namespace gpuopt
