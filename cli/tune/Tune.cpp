#include "cli/tune/Tune.h"

#include "cli/OutputName.h"
#include "cli/RunFolder.h"
#include "cli/Terminal.h"
#include "cli/repair/StoredRun.h"
#include "cli/tune/ProgramSteps.h"
#include "engine/WholeProgram.h"
#include "report/Verdicts.h"
#include "support/Interrupt.h"
#include "support/Paths.h"
#include "support/Subprocess.h"
#include "toolchain/Patch.h"
#include "toolchain/Words.h"

#include <fmt/core.h>

#include <regex>

namespace gpuopt {
namespace {

constexpr const char *PatchName = "tuned.patch";

TuneOptions optionsOf(const TuneArguments &Arguments) {
  const auto Classes = namesOf(FixClass{});
  TuneOptions Options{
      static_cast<FixClass>(std::ranges::find(Classes, Arguments.Allow) - Classes.begin())};
  for (const std::string &Each : Arguments.Parameters) {
    std::smatch Parts;
    if (!std::regex_match(Each, Parts, std::regex(R"(\s*(\w+)\s*=(.*\S.*))")))
      throw Error("--param takes a name and its values, as TILE=16,32,64, not '" + Each + "'");
    for (const std::string &Value : splitList(Parts.str(2)))
      if (const size_t Start = Value.find_first_not_of(' '); Start != std::string::npos)
        Options.Constants[Parts[1]].push_back(
            Value.substr(Start, Value.find_last_not_of(' ') + 1 - Start));
  }
  for (const Path &File : Arguments.OwnEdits) {
    readFile(File); // Throws now, rather than after the program has run.
    Options.OwnEdits.push_back(File);
  }
  return Options;
}

void checkArguments(const TuneArguments &Arguments) {
  if (Arguments.From.has_value() == !Arguments.Recording.Program.empty())
    throw Error(Arguments.From
                    ? "give either --from or a program, not both"
                    : "give the program to tune after --, or a recorded run with --from");
  if (!Arguments.Apply && !(Arguments.Rebuild.empty() && Arguments.Test.empty()))
    throw Error("--rebuild and --test need --apply");
  if (Arguments.Rebuild.empty() && !Arguments.Test.empty())
    throw Error("--test needs --rebuild, or it would test the program as it was");
}

/// Timed one at a time, each launch seems about 1 us longer. Timed side by side, each block does,
/// by some nanoseconds. Kernels that overlap, as those of several processes may, allow no choice.
bool isBestTimedSerially(const std::vector<ProcessRecord> &Processes, double Gain) {
  constexpr double LeastMeanUs = 30;
  if (Processes.size() != 1)
    return false;
  double SummedUs = 0;
  double Launches = 0;
  for (const KernelRecord &Each : Processes[0].Kernels) {
    SummedUs += totalUs(Each);
    Launches += static_cast<double>(Each.Launches);
  }
  // Any overlap counts, since a kernel may be waiting for another. This allows for rounding.
  return SummedUs <= Processes[0].Parts.KernelUs + 1 && SummedUs / Gain >= LeastMeanUs * Launches;
}

/// Returns the folder in which it applies.
Path writePatch(const std::vector<ChangedFile> &Changes, const Path &File) {
  Path Folder = folderFor(Changes);
  writeFile(File, unifiedDiff(Changes, Folder, 3));
  return Folder;
}

std::string closingLine(const Analysis &Results, const Path &Patch, const Path &Folder,
                        bool Applied) {
  const Path Near = std::filesystem::proximate(Patch);
  const std::string Name =
      shellWord((Folder == realPath(".") && *Near.begin() != ".." ? Near : Patch).string());
  if (!Results.Program->Tuning->Edit)
    return "";
  const std::string Where = Folder == realPath(".") ? "" : " in " + shellWord(Folder.string());
  return Applied
             ? fmt::format("gpuopt: the sources are edited. To undo that, run{}: git apply -R {}\n",
                           Where, Name)
             : fmt::format("gpuopt: to make these edits, run{}: git apply {}\n", Where, Name);
}

} // namespace

int tune(const TuneArguments &Arguments) {
  checkArguments(Arguments);
  RunArguments Recording = Arguments.Recording;
  Recording.Options.Tuning = optionsOf(Arguments);
  const Path Output = std::filesystem::absolute(!Recording.Output.empty()
                                                    ? Path(expandOutputName(Recording.Output))
                                                    : Arguments.From.value_or(defaultRunFolder()));
  const Path Folder = Arguments.From.value_or(Output);
  std::error_code Missing;
  std::filesystem::remove(Output / PatchName, Missing);
  if (Arguments.From) {
    Recording.Options.OnlyKernel = Recording.Kernel;
    // The recording may be tuned again, with another budget or class.
    Recording.Options.KeepsInput = true;
  }
  const int Status =
      Arguments.From ? report({.Folders = {Folder}, .Summary = true, .Options = Recording.Options})
                     : run(Recording);
  if (Status != 0) {
    print(stderr, "gpuopt: no patch was written, since the program or its analysis failed\n");
    return Status;
  }
  // Any report that this rank finds in the folder is an earlier run's.
  if (!Arguments.From && anotherRankReports(Recording))
    return 0;
  Analysis Results = readReport(Folder);
  if (!Results.Program || !Results.Program->Tuning)
    return 0;

  makeFolders(Output);
  Path Base = writePatch(changesOf(Results.Program->Tuning->Edit.value_or(SourceEdit{})),
                         Output / PatchName);
  const bool Applies = Arguments.Apply && Results.Program->Tuning->Edit && !wasInterrupted();
  if (Applies) {
    ProgramSteps Steps(Arguments.Rebuild, Arguments.Test,
                       Arguments.From ? Results.Program->Command : Recording.Program,
                       isBestTimedSerially(RunFolder(Folder).processes(Results.Session),
                                           Results.Program->Tuning->Gain.Value));
    Base = writePatch(applyTuning(Results, Steps), Output / PatchName);
  }
  addVerdicts(Results);
  RunFolder(Output).store({Results});
  print(stdout, tuneReport(Results, colourFor(stdout)));
  print(stderr, closingLine(Results, Output / PatchName, Base, Applies));
  return 0;
}

} // namespace gpuopt
