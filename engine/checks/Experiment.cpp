#include "engine/checks/Experiment.h"

#include "engine/ReplayedLaunch.h"
#include "model/RunLayout.h"
#include "support/Json.h"

#include <fmt/core.h>

namespace gpuopt {

Experiment::Experiment(const KeptLaunch &Kernel, LoadRequest Request, const EditedImage &Edit)
    : Edit(Edit), Load(std::move(Request)),
      Input(readJson<Capsule>(Path(Load.Folder) / layout::CapsuleFile)),
      IsMain(Load.Folder == Kernel.Load.Folder) {
  for (const auto &[Name, Address] : namedAddresses(Kernel.Kernel, Input)) {
    Load.Names.emplace(Name, Address);
    if (std::ranges::count(Edit.Ignored, Name) > 0)
      Ignored.push_back(Address);
  }
}

bool Experiment::knowsLaunchFor(const LaunchInput &Launch) const {
  if (!Edit.FitsAnySize)
    return IsMain && Launch.Arguments == Input.Arguments;
  try {
    return std::ranges::all_of(Edit.Rivals, [&](const LaunchChange &Rival) {
      return relaunched(Launch, {&Rival, 1}).Shape == relaunched(Launch, Edit.Changes).Shape;
    });
  } catch (const Error &) {
    return false;
  }
}

TwinImage Experiment::original(const LaunchInput &Launch) const {
  TwinImage Image = Load.Standard.value_or(TwinImage{.Symbol = Input.Symbol});
  Image.Launch = Launch.Shape;
  Image.Changed = Launch.Changed;
  return Image;
}

TwinImage Experiment::edited(const LaunchInput &Launch) const {
  TwinImage Image = original(relaunched(Launch, Edit.Changes));
  if (!Edit.File.empty()) {
    Image.File = Edit.File;
    Image.Symbol = Edit.Symbol;
    Image.Variables.clear();
  }
  return imageOn(Input, {.Image = Image, .Variables = Edit.Variables});
}

TrialRequest Experiment::request(const LaunchInput &Launch, Timing Timed) const {
  return {edited(Launch), original(Launch), Ignored, Edit.Class, Timed};
}

static Trial askWithRetry(Replayer &Worker, const auto &Request, bool &Nudges) {
  try {
    return Worker.ask(Request).Tried.value();
  } catch (const ReplayFailure &Failure) {
    if (Failure.Code != NudgeFailed)
      throw;
    Nudges = false;
    return Worker.ask(Request).Tried.value();
  }
}

Trial askForTrial(Replayer &Worker, TrialRequest Request) {
  return askWithRetry(Worker, Request, Request.Nudges);
}

Trial askForTrial(Replayer &Worker, VariedRequest Request) {
  return askWithRetry(Worker, Request, Request.Check.Nudges);
}

std::string describe(const Mismatch &Difference) {
  return fmt::format("{}: {} of {} elements {}, the first at index {}, where {} should be {}. {}",
                     Difference.Buffer, Difference.Differing, Difference.Elements,
                     Difference.Differing == 1 ? "differs" : "differ", Difference.FirstIndex,
                     Difference.Found, Difference.Expected, Difference.LikelyCause);
}

CheckResult resultOf(std::string Name, const std::string &Subject, const Trial &Tried) {
  CheckResult Result{std::move(Name), CheckResult::Passed, Subject};
  if (Tried.Verdict == Outputs::NotComparable) {
    Result.Outcome = CheckResult::NotRun;
    Result.Message += ": " + Tried.Obstacle;
  } else if (Tried.Verdict == Outputs::Different) {
    Result.Outcome = CheckResult::Failed;
    if (!Tried.Mismatches.empty()) {
      Result.Difference = Tried.Mismatches.front();
      Result.Message += ": " + describe(*Result.Difference);
    }
  } else if (Tried.InAnyOrder) {
    Result.Message += ", leaving out the order of the results, which varies in the original too";
  }
  return Result;
}

CheckResult resultOf(std::string Name, const std::string &Subject, const ReplayFailure &Failure) {
  if (Failure.isAboutTheMachine())
    throw Failure; // NOLINT(bugprone-exception-copy-constructor-throws)
  return {std::move(Name), Failure.isTheTwinsFault() ? CheckResult::Failed : CheckResult::NotRun,
          Subject + ": " + Failure.what()};
}

} // namespace gpuopt
