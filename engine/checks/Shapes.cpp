#include "engine/checks/Experiment.h"

#include <fmt/core.h>

namespace gpuopt {

constexpr const char *ShapeCheck = "captured-shape";

static ShapeTrial tryShape(Replayer &Worker, const KeptLaunch &Kernel, const LoadRequest &Load,
                           const EditedImage &Edit, Timing Timed, CheckDeadline Until) {
  ShapeTrial Result{.Folder = Load.Folder};
  std::string Subject = "a captured launch";
  // An edit that has no valid launch for a shape would break the program there.
  CheckResult::Status OnError = CheckResult::NotRun;
  try {
    const Experiment Setup(Kernel, Load, Edit);
    Result.Original = Setup.input().Launch;
    Subject = fmt::format("launch {}, of {} blocks of {} threads", Setup.input().Ordinal,
                          toString(Result.Original.Grid), toString(Result.Original.Block));
    if (!Setup.knowsLaunchFor(Setup.captured()))
      throw Error(UnknownLaunch);
    if (std::chrono::steady_clock::now() > Until)
      throw Error("there was no time left");
    OnError = CheckResult::Failed;
    const TrialRequest Request = Setup.request(Setup.captured(), Timed);
    OnError = CheckResult::NotRun;
    Result.Edited = Request.Twin.Launch;
    Worker.keepLoaded(Setup.load());
    // A refused launch fails the edit, unless it was only guessed and is for the main capsule.
    if (Load.Folder != Kernel.Load.Folder || Edit.MustLaunch)
      OnError = CheckResult::Failed;
    Result.Tried = askForTrial(Worker, Request);
    Result.Check = resultOf(ShapeCheck, Subject, *Result.Tried);
  } catch (const ReplayFailure &Failure) {
    Result.Check = resultOf(ShapeCheck, Subject, Failure);
    if (Failure.Code == "launch-failed")
      Result.Check.Outcome = OnError;
  } catch (const Error &Cause) {
    Result.Check = {ShapeCheck, Result.Edited ? CheckResult::NotRun : OnError,
                    Subject + ": " + Cause.what()};
  }
  return Result;
}

ShapeTrial tryShape(Replayer &Worker, const KeptLaunch &Kernel, const LoadRequest &Load,
                    const EditedImage &Edit, Timing Timed) {
  return tryShape(Worker, Kernel, Load, Edit, Timed, CheckDeadline::max());
}

std::vector<ShapeTrial> tryOtherShapes(Replayer &Worker, const KeptLaunch &Kernel,
                                       const EditedImage &Edit, Timing Timed, CheckDeadline Until) {
  std::vector<ShapeTrial> All;
  for (const LoadRequest &Load : Kernel.Others)
    All.push_back(tryShape(Worker, Kernel, Load, Edit, Timed, Until));
  return All;
}

} // namespace gpuopt
