#include "cli/lint/Lint.h"

#include "cli/Commands.h"
#include "cli/Pages.h"
#include "cli/Terminal.h"
#include "cli/lint/Baseline.h"
#include "cli/lint/Budgets.h"
#include "cli/lint/Changes.h"
#include "cli/lint/FileChecker.h"
#include "cli/lint/Grader.h"
#include "cli/lint/Names.h"
#include "cli/lint/Project.h"
#include "cli/lint/Selection.h"
#include "support/Installation.h"
#include "support/Parallel.h"
#include "support/Paths.h"
#include "support/Symbols.h"
#include "toolchain/Request.h"

#include <fmt/core.h>
#include <sched.h>

#include <algorithm>
#include <functional>

namespace gpuopt {
namespace {

struct Job {
  ScanCommand Command;
  bool Wanted = true;
  std::optional<std::set<Path>> Reads; ///< Only where it was needed, and could be found.
  std::vector<KernelReport> Kernels;
  std::optional<UsageTable> Usage;
  std::string Failure;
};

unsigned usableCores() {
  cpu_set_t Allowed;
  return sched_getaffinity(0, sizeof Allowed, &Allowed) == 0 ? CPU_COUNT(&Allowed) : 2;
}

class Linter {
public:
  explicit Linter(const LintArguments &Arguments)
      : Arguments(Arguments), Limit(Arguments.TimeoutSeconds), Settings(Arguments.Config) {}

  GateResult run() {
    Selection Chosen = selectFiles(Arguments);
    Gate.Checked.Version = version();
    Gate.Rules = gateRules();
    for (RuleDescription &Each : Gate.Rules)
      Each.Page = pageOf(Each.Name).value_or(Each.Summary);
    Gate.Failures = std::move(Chosen.Failures);
    addJobs(Chosen.Commands, true);
    addJobs(Chosen.Includers, false);
    if (!Chosen.Headers.empty())
      wantIncludersOf(Chosen.Headers);
    if (Arguments.ChangedSince && !Jobs.empty())
      dropUnchanged(*Arguments.ChangedSince);
    inParallel([](const Job &Each) { return Each.Wanted; },
               [&](Job &Each) { Each.Kernels = checkFile(Each.Command, Limit); });
    measureResources();
    collect();
    return std::move(Gate);
  }

private:
  /// Choose runs on this thread. An error in Work becomes that job's failure.
  void inParallel(const std::function<bool(const Job &)> &Choose,
                  const std::function<void(Job &)> &Work) {
    std::vector<Job *> Queue;
    for (Job &Each : Jobs)
      if (Each.Failure.empty() && Choose(Each))
        Queue.push_back(&Each);
    gpuopt::inParallel(
        Queue.size(), Arguments.Jobs > 0 ? Arguments.Jobs : usableCores(), [&](size_t Index) {
          try {
            Work(*Queue[Index]);
          } catch (const std::exception &Cause) {
            Queue[Index]->Failure = *Cause.what() ? Cause.what() : "the cause is unknown";
          }
        });
  }

  void addJobs(std::vector<ScanCommand> &Commands, bool Wanted) {
    for (ScanCommand &Command : Commands) {
      if (Settings.policyFor(realPath(Command.File)).Excluded)
        Gate.FilesLeftOut += Wanted;
      else
        Jobs.push_back({std::move(Command), Wanted});
    }
  }

  void findIncludes(const std::function<bool(const Job &)> &Choose) {
    inParallel([&](const Job &Each) { return !Each.Reads && Choose(Each); },
               [&](Job &Each) { Each.Reads = filesReadBy(Each.Command, Limit); });
  }

  void wantIncludersOf(const std::set<Path> &Headers) {
    findIncludes([](const Job &) { return true; });
    for (const Path &Header : Headers) {
      if (Settings.policyFor(Header).Excluded) {
        ++Gate.FilesLeftOut;
        continue;
      }
      bool IsRead = false;
      for (Job &Each : Jobs)
        if (Each.Reads && Each.Reads->contains(Header))
          Each.Wanted = IsRead = true;
      if (!IsRead)
        (Arguments.SkipUnlisted ? Gate.Checked.Notes : Gate.Failures)
            .push_back({"no-match",
                        "no CUDA command of the database compiles or includes " + Header.string()});
    }
  }

  void dropUnchanged(const std::string &Ref) {
    const std::optional<Path> Checkout = nearestFolderWith(realPath(Jobs[0].Command.File), ".git");
    const bool IsInCheckout = nearestFolderWith(realPath(".git"), ".git").has_value();
    const std::set<Path> Changed = changedSince(Ref, IsInCheckout ? "." : Checkout.value_or("."));
    const auto HasChanged = [&](const Path &File) { return Changed.contains(File); };
    const auto IsTouched = [&](const Job &Each) {
      const Path File = realPath(Each.Command.File);
      return HasChanged(File) || HasChanged(Settings.fileFor(File).value_or("")) ||
             (Each.Reads && std::ranges::any_of(*Each.Reads, HasChanged));
    };
    findIncludes(
        [&](const Job &Each) { return Each.Wanted && !Changed.empty() && !IsTouched(Each); });
    for (Job &Each : Jobs) {
      // A file whose header is gone has changed too, and its failure says so.
      if (Each.Wanted && Each.Failure.empty() && !IsTouched(Each)) {
        Each.Wanted = false;
        ++Gate.FilesLeftOut;
      }
    }
  }

  bool needsUsage(const KernelReport &Kernel) {
    const Policy Own = Settings.policyFor(Kernel.File);
    return !Own.Excluded && (Arguments.ShowResources || !Own.Budgets.empty());
  }

  void measureResources() {
    inParallel(
        [&](const Job &Each) {
          return std::ranges::any_of(Each.Kernels, [&](auto &One) { return needsUsage(One); });
        },
        [&](Job &Each) {
          Each.Usage = measureUsage(Each.Command, newestArchitecture(Each.Command), Limit);
        });
    for (Job &Each : Jobs)
      if (Each.Usage)
        for (KernelReport &Kernel : Each.Kernels)
          applyBudgets(Kernel, *Each.Usage);
  }

  void applyBudgets(KernelReport &Kernel, const UsageTable &Usage) {
    if (const auto Own = Usage.find(portableName(Kernel.Symbol)); Own != Usage.end())
      addUsage(Kernel, Own->second, Settings.policyFor(Kernel.File).Budgets);
    else if (needsUsage(Kernel))
      Gate.Checked.Notes.push_back(
          {"no-resources",
           fmt::format("{}: ptxas reports nothing for {}, so no budget applies to it", Kernel.File,
                       Kernel.Name)});
  }

  void collect() {
    std::vector<KernelReport> Kernels;
    for (Job &Each : Jobs) {
      if (!Each.Wanted)
        continue;
      std::ranges::move(Each.Kernels, std::back_inserter(Kernels));
      Gate.FilesChecked += Each.Failure.empty();
      if (!Each.Failure.empty())
        Gate.Failures.push_back(
            {"not-checked", fmt::format("{} could not be checked:\n{}", Each.Command.File.string(),
                                        Each.Failure)});
      for (const Note &Remark : Each.Command.Notes)
        if (Remark.Code == "unreadable-options-file")
          Gate.Failures.push_back(Remark);
        else if (Remark.Code != "option-not-applied") // It concerns only twins, and lint has none.
          Gate.Checked.Notes.push_back(Remark);
    }
    grade(std::move(Kernels), Settings, Gate);
    addFingerprints(Gate);
  }

  const LintArguments &Arguments;
  Seconds Limit;
  Configs Settings;
  std::vector<Job> Jobs;
  GateResult Gate;
};

void show(GateResult &Gate, const LintArguments &Arguments) {
  const Path Here = realPath(".");
  shortenPaths(Gate, Here);
  std::string Text;
  if (Arguments.Format == "json") {
    Text = gateJson(Gate);
  } else if (Arguments.Format == "sarif") {
    Text = sarifReport(Gate, Here);
  } else {
    if (!Arguments.ShowResources)
      for (KernelReport &Kernel : Gate.Checked.Kernels)
        Kernel.Uses.reset();
    Text = diagnosticsReport(Gate, Arguments.Output ? Colour::Off : colourFor(stdout));
  }
  Arguments.Output ? writeFile(*Arguments.Output, Text) : print(stdout, Text);
  if (Arguments.Sarif)
    writeFile(*Arguments.Sarif, sarifReport(Gate, Here));
  print(stderr, gateSummary(Gate, colourFor(stderr)));
}

} // namespace

GateResult checkSources(const LintArguments &Arguments) { return Linter(Arguments).run(); }

int lint(const LintArguments &Arguments) {
  // Read first, so that a faulty one costs no wait.
  std::optional<AcceptedFindings> Accepted;
  if (Arguments.Baseline && !Arguments.NewBaseline)
    Accepted.emplace(*Arguments.Baseline);
  GateResult Gate = checkSources(Arguments);
  if (Arguments.NewBaseline && Gate.Failures.empty()) {
    writeBaseline(*Arguments.NewBaseline, Gate);
    Accepted.emplace(*Arguments.NewBaseline);
  } else if (Arguments.NewBaseline) {
    Gate.Checked.Notes.push_back(
        {"no-baseline", "no baseline was written, since it would be incomplete. Mend or exclude "
                        "what could not be checked."});
  }
  if (Accepted)
    Accepted->removeFrom(Gate);
  rank(Gate, Arguments.ShowDoubtful);
  completeEdits(Gate, Arguments);
  show(Gate, Arguments);
  if (!Gate.Failures.empty())
    return CouldNotRun;
  return Gate.count(Severity::Error) > 0 ? 1 : 0;
}

} // namespace gpuopt
