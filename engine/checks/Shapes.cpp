#include "engine/checks/Experiment.h"

#include <fmt/core.h>

namespace gpuopt {

constexpr const char *ShapeCheck = "captured-shape";

/// Leaves the capsule alone if there is an Obstacle.
static ShapeTrial tryShape(Replayer &Worker, const KeptLaunch &Kernel, const LoadRequest &Load,
                           const EditedImage &Edit, Timing Timed, const char *Obstacle) {
  ShapeTrial Result{.Folder = Load.Folder};
  std::string Subject = "a captured launch";
  try {
    const Experiment Setup(Kernel, Load, Edit);
    Result.Original = Setup.input().Launch;
    Subject = fmt::format("launch {}, of {} blocks of {} threads", Setup.input().Ordinal,
                          toString(Result.Original.Grid), toString(Result.Original.Block));
    if (Obstacle)
      throw Error(Obstacle);
    const TrialRequest Request = Setup.request(Setup.captured(), Timed);
    Result.Edited = Request.Twin.Launch;
    Worker.load(Setup.load());
    Result.Tried = askForTrial(Worker, Request);
    Result.Check = resultOf(ShapeCheck, Subject, *Result.Tried);
  } catch (const ReplayFailure &Failure) {
    Result.Check = resultOf(ShapeCheck, Subject, Failure);
    if (Failure.Code == "launch-failed" && Load.Folder != Kernel.Load.Folder)
      Result.Check.Outcome = CheckResult::Failed;
  } catch (const Error &Cause) {
    // An edit that has no valid launch for a shape would break the program there.
    const bool HasNoLaunch = !Obstacle && !Result.Edited && Result.Original != LaunchShape{};
    Result.Check = {ShapeCheck, HasNoLaunch ? CheckResult::Failed : CheckResult::NotRun,
                    Subject + ": " + Cause.what()};
  }
  return Result;
}

ShapeTrial tryShape(Replayer &Worker, const KeptLaunch &Kernel, const LoadRequest &Load,
                    const EditedImage &Edit, Timing Timed) {
  return tryShape(Worker, Kernel, Load, Edit, Timed, nullptr);
}

std::vector<ShapeTrial> tryOtherShapes(Replayer &Worker, const KeptLaunch &Kernel,
                                       const EditedImage &Edit, Timing Timed, CheckDeadline Until) {
  std::vector<ShapeTrial> All;
  for (const LoadRequest &Load : Kernel.Others) {
    const char *Obstacle = nullptr;
    if (!Edit.FitsAnySize)
      Obstacle = "the edit's launch is known for one size only";
    else if (std::chrono::steady_clock::now() > Until)
      Obstacle = "there was no time left";
    All.push_back(tryShape(Worker, Kernel, Load, Edit, Timed, Obstacle));
  }
  return All;
}

} // namespace gpuopt
