#include "engine/NvccTrial.h"

#include "engine/Advice.h"
#include "support/Cubin.h"
#include "support/Symbols.h"
#include "toolchain/OwnCompiler.h"
#include "toolchain/Patch.h"
#include "toolchain/Request.h"

namespace gpuopt {
namespace {

constexpr Seconds CompileLimit{120};

/// Compiles Text in place of the kernel's file.
BuiltTwin compile(const KernelOrigin &Origin, const std::string &Text, const LaunchShape &Launch,
                  const Path &Folder) {
  const Path Source = Origin.Command->Directory / Origin.Command->File;
  const ScanCommand Command = commandForCopy(*Origin.Command, Source, Folder / Source.filename());
  makeFolders(Folder);
  writeFile(Command.File, Text);
  const Path Cubin = Folder / "edited.cubin";
  compileToCubin(Command, Origin.Header->Architecture, Cubin, CompileLimit);
  const CubinSymbols Symbols = readCubinSymbols(readFile(Cubin));
  const auto Kernel =
      std::ranges::find(Symbols.Kernels, portableName(Origin.Source.Symbol), portableName);
  if (Kernel == Symbols.Kernels.end())
    throw Error("the edited file has lost the kernel");
  return {.Image = {Cubin, *Kernel, Launch}, .Variables = Symbols.Variables};
}

class NvccTrial {
public:
  NvccTrial(const ReplayedLaunch &Replayed, const KernelOrigin &Origin, KernelReport &Report)
      : Replayed(Replayed), Origin(Origin), Report(Report) {}

  /// Offer is a Finding or an Alternative.
  void start(auto &Offer) {
    if (!Offer.Gain || !isWorthwhile(*Offer.Gain) || !Offer.Gain->Agreement || !Offer.Edit)
      return;
    const std::vector<ChangedFile> Changes = changesOf(*Offer.Edit);
    // nvcc cannot be made to read a copy in place of a header.
    if (Changes.size() != 1 ||
        !std::filesystem::equivalent(Changes[0].File,
                                     Origin.Command->Directory / Origin.Command->File))
      return;
    const auto Start = [&](const std::string &Text, const LaunchShape &Launch) {
      return std::async(std::launch::async, compile, Origin, Text, Launch,
                        Replayed.shared().Tools.freshPath());
    };
    // The program's own code may be the driver's, or from before the file was last changed.
    if (!Unedited.valid())
      Unedited = Start(Changes[0].Before, Report.Launch.value());
    Jobs.push_back({Offer.Advice, *Offer.Gain, Offer.Edit,
                    Start(Changes[0].After, Offer.Edit->Launch.value_or(*Report.Launch))});
  }

  void finish() {
    for (Job &Each : Jobs) {
      Replayed.shared().Status.step("timing an edit as nvcc compiles it");
      try {
        retime(Each);
      } catch (const ReplayFailure &Failure) {
        if (Failure.isTheTwinsFault())
          withdraw(Each);
      } catch (const std::exception &) { // The twin was timed, and its gain stands.
      }
    }
    if (!Jobs.empty())
      rankAgain();
  }

private:
  struct Job {
    const std::string &Advice;
    Speedup &Gain;
    std::optional<SourceEdit> &Edit;
    std::future<BuiltTwin> Compiling;
  };

  void withdraw(Job &Wrong) {
    Wrong.Edit.reset();
    Report.Notes.push_back(
        {NoEditCode, "as nvcc compiles it, the edit to '" + Wrong.Advice +
                         "' changes the kernel's output, though the twin did not"});
  }

  void retime(Job &Each) {
    const Trial Result = Replayed.race(Each.Compiling.get(), &Unedited.get());
    if (Result.Verdict == Outputs::Different) {
      // Where Clang rounds otherwise, the right output is by now Clang's.
      if (Report.Replay->ControlOutputs != Outputs::Different)
        withdraw(Each);
      return;
    }
    Speedup Timed = gainIn(Result, Fix{}.Latitude);
    Timed.Assumes = Each.Gain.Assumes;
    Timed.Compiler = "nvcc";
    // What was built on the twin's gain falls with it.
    if (Timed.Value < Each.Gain.Low) {
      Report.FixedRoof.reset();
      if (Report.Combined && std::ranges::count(Report.Combined->Advice, Each.Advice) > 0)
        Report.Combined.reset();
    }
    Each.Gain = std::move(Timed);
  }

  void rankAgain() {
    for (Finding &Found : Report.Findings)
      if (Found.Gain)
        Found.Worthwhile = isWorthwhile(*Found.Gain);
    putBestFirst(Report.Findings);
    if (Report.BestLaunch && !isWorthwhile(*Report.BestLaunch->Gain))
      Report.BestLaunch.reset();
    if (Report.Combined &&
        timeSavedBy(Report.Findings.at(0).Gain) >= timeSavedBy(Report.Combined->Gain))
      Report.Combined.reset();
  }

  const ReplayedLaunch &Replayed;
  const KernelOrigin &Origin;
  KernelReport &Report;
  std::shared_future<BuiltTwin> Unedited;
  std::vector<Job> Jobs;
};

} // namespace

void timeEditsWithNvcc(const ReplayedLaunch &Replayed, const KernelOrigin &Origin,
                       KernelReport &Report) {
  if (!Origin.Command || Origin.Command->Compiler != "nvcc" || isRelocatable(*Origin.Command))
    return;
  NvccTrial Edits(Replayed, Origin, Report);
  for (Finding &Found : Report.Findings) {
    Edits.start(Found);
    for (Alternative &Other : Found.Alternatives)
      Edits.start(Other);
  }
  if (Report.BestLaunch)
    Edits.start(*Report.BestLaunch);
  Edits.finish();
}

} // namespace gpuopt
