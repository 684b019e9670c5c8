#include "cli/Commands.h"
#include "cli/RunFolder.h"
#include "cli/Terminal.h"
#include "report/Brief.h"
#include "report/Verdicts.h"
#include "support/Subprocess.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace gpuopt {
namespace {

/// The last lines of a run: where the report is, or what is still to do.
std::string closingLines(const Outcome &Done, const Path &Folder, uint64_t KeptBytes) {
  const std::string Relative = std::filesystem::proximate(Folder);
  const std::string Name = shellWord(Relative.starts_with("..") ? Folder.string() : Relative);
  if (Done.Unfinished)
    return fmt::format("gpuopt: {}{} To finish on a free GPU, run: gpuopt report {}\n",
                       Done.Unfinished->Message, Done.Unfinished->Message.ends_with('.') ? "" : ".",
                       Name);
  std::string Lines = fmt::format(
      "gpuopt: the report is in {}/report.html, and beside it as text and JSON\n", Name);
  if (KeptBytes > 0)
    Lines += fmt::format(
        "gpuopt: {:.0f} MB of captured input stay. To delete them, run: gpuopt clean {}\n",
        std::ceil(KeptBytes / 1e6), Name);
  return Lines;
}

/// What the folders hold for the chosen session, or each for its newest.
struct Recordings {
  std::vector<ProcessRecord> Processes;
  std::vector<KernelReport> Earlier;
  std::vector<Path> Empty; ///< The folders with no recording.
  unsigned Folders = 0;

  void add(const RunFolder &Run, const std::string &Chosen) {
    const std::string Session = Chosen.empty() ? Run.newestSession() : Chosen;
    std::vector<ProcessRecord> Own = Run.processes(Session);
    if (Own.empty())
      Empty.push_back(Run.path());
    std::ranges::move(Own, std::back_inserter(Processes));
    try {
      std::ranges::copy(Run.finishedReport(Session).value_or(Analysis{}).Kernels,
                        std::back_inserter(Earlier));
    } catch (const Error &) { // A damaged report is about to be replaced.
    }
    ++Folders;
  }
};

/// Deletes the input that is no longer needed, and returns the size of the rest.
uint64_t tidy(const std::vector<ProcessRecord> &Processes, const Outcome &Done,
              const AnalysisOptions &Options) {
  if (!Options.Keep && !Options.KeepsInput && !Done.Unfinished)
    return RunFolder::prune(Processes, Done.WorthKeeping,
                            Options.KeepMegabytes * uint64_t{1'000'000});
  std::vector<StoredCapsule> All;
  for (const ProcessRecord &Process : Processes)
    for (const KernelRecord &Kernel : Process.Kernels)
      std::ranges::copy(Kernel.Capsules, std::back_inserter(All));
  return RunFolder::prune(Processes, All, UINT64_MAX);
}

/// Analyses what the folders recorded, and stores the report in the first.
Outcome finish(const RunFolder &First, const ReportArguments &Arguments) {
  Recordings Found;
  Found.add(First, Arguments.Session);
  const bool HadReport = !Found.Earlier.empty();
  for (const Path &Folder : Arguments.Folders)
    if (std::error_code Missing; !std::filesystem::equivalent(Folder, First.path(), Missing))
      Found.add(RunFolder(Folder), Arguments.Session);
  if (Found.Processes.empty() && std::filesystem::exists(First.path() / "report.json"))
    throw Error(First.path().string() +
                " holds a report, but not the recording that a new analysis needs. "
                "To show it, leave out --again, --summary and --session");
  if (Found.Processes.empty())
    throw Error(First.path().string() + " holds no recorded run. Make one with: gpuopt run -o " +
                shellWord(First.path().string()) + " -- PROGRAM");

  AnalysisOptions Options = Arguments.Options;
  if (!Options.Build)
    Options.Build = First.storedBuild();
  Outcome Done = analyse(Found.Processes, Options, First.path(), Found.Earlier);
  for (const Path &Folder : Found.Empty)
    Done.Results.Notes.push_back(
        {"no-recording", Folder.string() + " holds no recording, and so is left out"});
  if (Done.Unfinished)
    Done.Results.Notes.push_back(
        {UnfinishedCode,
         "no kernel could be replayed here. Run gpuopt report on a node with a free GPU."});
  addVerdicts(Done.Results);
  // A merge does not take the place of a folder's own report.
  if (HadReport && Found.Folders > 1)
    return Done;
  First.store(Done);
  const uint64_t KeptBytes = tidy(Found.Processes, Done, Options);
  if (Arguments.Summary && !Done.Unfinished && !Options.Tuning)
    print(stderr, summaryReport(Done.Results, colourFor(stderr)));
  print(stderr, closingLines(Done, First.path(), KeptBytes));
  return Done;
}

} // namespace

int report(const ReportArguments &Arguments) {
  const RunFolder First(Arguments.Folders.at(0));
  std::optional<Analysis> Stored;
  if (!Arguments.Again && !Arguments.Summary && Arguments.Folders.size() == 1)
    Stored =
        First.finishedReport(Arguments.Session.empty() ? First.newestSession() : Arguments.Session);
  if (Stored)
    addVerdicts(*Stored);
  const Outcome Done = Stored ? Outcome{std::move(*Stored)} : finish(First, Arguments);
  if (!Arguments.Summary || Arguments.Output)
    show(Arguments.Kernel.empty() ? Done.Results : briefOn(Done.Results, Arguments.Kernel),
         Arguments.Format, Arguments.Output, Arguments.Folders);
  return Done.Unfinished || Done.Results.Kernels.empty() ? CouldNotRun : 0;
}

} // namespace gpuopt
