#include "cli/Commands.h"
#include "cli/Terminal.h"
#include "cli/estimate/LaunchPlan.h"
#include "cli/repair/EditedKernel.h"
#include "cli/repair/KernelChecks.h"
#include "cli/repair/Prediction.h"
#include "cli/repair/StoredRun.h"
#include "model/RunLayout.h"
#include "report/UserText.h"
#include "rules/Wording.h"
#include "support/Json.h"
#include "support/Paths.h"
#include "toolchain/Request.h"

#include <fmt/core.h>

#include <deque>

namespace gpuopt {
namespace {

/// A kernel of the run whose input was kept.
struct Subject {
  KeptLaunch Kept;
  const KernelReport *Report;
};

/// A file to verify, while it is being compiled.
struct EditedFile {
  Path Given, Real;
  std::map<Path, Rebuild> Readers; ///< The run's sources that are or include it.
  std::optional<Rebuild> Copy;     ///< If there are none.
};

class Verifier {
public:
  Verifier(const VerifyArguments &Arguments, const Analysis &Run)
      : Arguments(Arguments), Run(Run),
        Given(GivenLaunch(
                  {.Grid = Arguments.Grid, .Block = Arguments.Block, .Values = Arguments.Values})
                  .withNumbers()),
        Subjects(subjects()), Worker(Run.Gpu.value().Uuid),
        Builds(compilationsOf(Arguments.Run, Run, Arguments.Build, Arguments.Flags)) {}

  Verification run() {
    std::deque<EditedFile> Files;
    for (const Path &Each : Arguments.Files)
      startCompiling(Files.emplace_back(Each, realPath(Each)));
    for (EditedFile &Each : Files) {
      try {
        checkFile(Each);
      } catch (const ReplayFailure &) {
        throw;
      } catch (const Error &Cause) {
        if (Files.size() == 1)
          throw;
        Result.Kernels.push_back({.File = Each.Given, .Failure = Cause.what()});
      }
    }
    if (!Arguments.Untimed)
      Result.Notes = Worker.takeDisturbances();
    noteKernelsWithoutInput(Files);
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

  KeptLaunch withOptions(KeptLaunch Kept) const {
    const auto Apply = [&](LoadRequest &Load) {
      Load.Rtol = Arguments.Rtol.value_or(Load.Rtol);
      Load.Atol = Arguments.Atol.value_or(Load.Atol);
      Load.ToleranceGiven |= Arguments.Rtol || Arguments.Atol;
      Load.Untimed = Arguments.Untimed;
    };
    Apply(Kept.Load);
    std::ranges::for_each(Kept.Others, Apply);
    return Kept;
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
        All.push_back({withOptions(*Own), &Kernel});
    }
    if (All.empty() || !Run.Gpu)
      throw Error(fmt::format("{} keeps no replayed input for {}. Only that of kernels with a "
                              "worthwhile fix stays, and only if the analysis reached them: use "
                              "gpuopt run --keep, with a larger --budget or with -k.",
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

  std::set<Path> sourcesThatRead(const Path &File) {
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
  ScanCommand commandOfUnknownFile(const Path &File) const {
    const auto Namesake = std::ranges::find(
        Subjects, File.filename(), [](const Subject &Each) { return sourceOf(Each).filename(); });
    const Path Original = sourceOf(Namesake == Subjects.end() ? Subjects[0] : *Namesake);
    if (Original.empty() || Builds.sources().contains(File))
      return Builds.commandFor(File);
    return commandForCopy(Builds.commandFor(Original), Original, File);
  }

  void startCompiling(EditedFile &File) {
    for (const Path &Source : sourcesThatRead(File.Real))
      File.Readers.try_emplace(Source, Builds.commandFor(Source), Builds, Tools);
    if (File.Readers.empty())
      File.Copy.emplace(commandOfUnknownFile(File.Real), Builds, Tools);
  }

  void checkFile(EditedFile &File) {
    const size_t Before = Result.Kernels.size();
    for (const Subject &Each : Subjects)
      if (const auto Found = File.Readers.find(sourceOf(Each)); Found != File.Readers.end())
        check(Each, File, Found->second);
      else if (File.Copy && (!Arguments.NewName.empty() ||
                             !successorsOf(Each.Kept.Symbol, File.Copy->symbols(), Run).empty()))
        check(Each, File, *File.Copy);
    if (Result.Kernels.size() == Before)
      throw Error(fmt::format("{} has none of the kernels whose input was kept: {}. For one that "
                              "has a new name, use -k and --as.",
                              File.Given.string(), namesOf(Subjects)));
  }

  /// The input is loaded first, while the compilers work.
  void replay(const Subject &Kernel, const Path &File, Rebuild &Edited, VerifiedKernel &Into) {
    const KeptLaunch &Kept = Kernel.Kept;
    const Capsule Input = readJson<Capsule>(Path(Kept.Load.Folder) / layout::CapsuleFile);
    const std::optional<SourceEdit> Own = recallPrediction(*Kernel.Report, File, Into);
    Status.step("loading its input");
    Worker.keepLoaded(Kept.Load);
    Status.step("compiling");
    Into.Symbol = symbolIn(Edited, Kept.Symbol, Arguments.NewName, Run);
    const EditedImage Edit =
        editedImageIn(Edited, Into.Symbol, Kept, Input, {Arguments, Given, Own ? &*Own : nullptr});
    checkKernel(Worker, Kept, Input, Edited, Edit, Arguments, Status, Into);
  }

  void check(const Subject &Kernel, const EditedFile &File, Rebuild &Edited) {
    VerifiedKernel Checked{.Name = Kernel.Report->Name, .File = File.Given};
    Status.begin(Checked.Name);
    try {
      replay(Kernel, File.Real, Edited, Checked);
    } catch (const ReplayFailure &Failure) {
      if (Failure.isAboutTheMachine())
        throw;
      Checked.Failure = Failure.what();
    } catch (const Error &Cause) {
      Edited.symbols(); // A file that does not compile is one error, not one for each kernel.
      Checked.Failure = Cause.what();
    }
    Result.Kernels.push_back(std::move(Checked));
  }

  void noteKernelsWithoutInput(const std::deque<EditedFile> &Files) {
    std::vector<std::string> Names;
    for (const KernelReport &Kernel : Run.Kernels)
      if (Arguments.Kernel.empty() && !Kernel.File.empty() &&
          std::ranges::any_of(
              Files, [&](auto &Each) { return Each.Real.string().ends_with(Kernel.File); }) &&
          std::ranges::count(Subjects, &Kernel, &Subject::Report) == 0)
        Names.push_back(abbreviate(Kernel.Name, 80));
    if (!Names.empty())
      Result.Notes.push_back({"no-input", "no input was kept for " + listed(Names) +
                                              ". To keep all, use gpuopt run --keep."});
  }

  const VerifyArguments &Arguments;
  const Analysis &Run;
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
  for (const Path &File : Arguments.Files)
    if (std::error_code Ignored; !std::filesystem::is_regular_file(File, Ignored))
      throw Error("there is no file " + File.string());
  const Verification Result = Verifier(Arguments, Run).run();
  print(stdout, Arguments.Format == "json" ? toJson(Result, JsonStyle::Indented) + "\n"
                                           : textOf(Result, colourFor(stdout)));
  if (std::ranges::any_of(Result.Kernels, &VerifiedKernel::isWrong))
    return 1;
  const auto WasChecked = [&](const VerifiedKernel &Each) {
    return Each.Failure.empty() &&
           !(Arguments.Thorough && Each.Agreement == Outputs::NotComparable);
  };
  return std::ranges::all_of(Result.Kernels, WasChecked) ? 0 : CouldNotRun;
}

} // namespace gpuopt
