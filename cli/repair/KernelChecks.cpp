#include "cli/repair/KernelChecks.h"

#include "analyzers/Statistics.h"
#include "cli/repair/EditedKernel.h"
#include "engine/GpuTurn.h"
#include "engine/ReplayedLaunch.h"
#include "engine/checks/Skew.h"
#include "report/Quantities.h"

#include <fmt/core.h>

namespace gpuopt {
namespace {

using Clock = std::chrono::steady_clock;

/// Nearly all kernels take a few seconds. This bounds the wait for one whose launches are long.
constexpr std::chrono::minutes CheckTime{2};

/// Buffers may share an allocation, which is compared or ignored as a whole.
void nameBuffers(const KeptLaunch &Kernel, const Capsule &Input, const EditedImage &Edit,
                 const Trial &Tried, VerifiedKernel &Into) {
  const auto Named = namedAddresses(Kernel.Kernel, Input);
  const auto NamesIn = [&](const std::vector<Region> &Places) {
    std::vector<std::string> Names;
    for (const auto &[Name, Address] : Named)
      if (std::ranges::any_of(Places, [&](auto &Place) { return Place.contains(Address); }))
        Names.push_back(Name);
    return Names;
  };
  for (const Region &Place : Input.Regions)
    if (const std::vector<std::string> Names = NamesIn({Place});
        std::ranges::find_first_of(Names, Edit.Ignored) != Names.end())
      std::ranges::copy(Names, std::back_inserter(Into.Ignored));
  Into.Differing = NamesIn(Tried.Differing);
}

void noteUncaptured(const KeptLaunch &Kernel, const std::vector<LaunchShape> &Captured,
                    VerifiedKernel &Into) {
  std::vector<LaunchShape> Left = Kernel.Shapes;
  std::erase_if(Left, [&](auto &Shape) { return std::ranges::count(Captured, Shape) > 0; });
  if (!Left.empty())
    Into.Checks.push_back(
        {"captured-shape", CheckResult::NotRun,
         fmt::format("no input was kept for {} of launch, such as {} blocks of {} threads",
                     formatCount(Left.size(), "other shape", "other shapes"),
                     toString(Left[0].Grid), toString(Left[0].Block))});
}

void checkOtherShapes(Replayer &Worker, const KeptLaunch &Kernel, const Capsule &Input,
                      const EditedImage &Edit, Timing Timed, VerifiedKernel &Into) {
  std::vector<LaunchShape> Captured{Input.Launch};
  for (ShapeTrial &Each : tryOtherShapes(Worker, Kernel, Edit, Timed, Clock::now() + CheckTime)) {
    Captured.push_back(Each.Original);
    if (Each.Check.Outcome == CheckResult::Passed && !Each.Tried->TwinUs.empty())
      Each.Check.Message += ", which gains " + formatRatio(gainIn(*Each.Tried, 0).Value);
    if (Each.Check.Outcome == CheckResult::Passed && Each.Tried->Verdict == Outputs::Close) {
      Into.Agreement = std::max(*Into.Agreement, Outputs::Close);
      Into.MaxError = std::max(Into.MaxError, Each.Tried->MaxError);
    }
    Into.Checks.push_back(std::move(Each.Check));
  }
  noteUncaptured(Kernel, Captured, Into);
}

/// Only the edit can be skewed, so an original that is known to have a race rules this out.
void checkPaceOfWarps(Replayer &Worker, const KeptLaunch &Kernel, const Capsule &Input,
                      Rebuild &Edited, const EditedImage &Edit, VerifiedKernel &Into) {
  const auto Races = std::ranges::find(Into.Checks, RaceCheck, &CheckResult::Name);
  if (Into.isWrong() || Races == Into.Checks.end() || Races->Outcome == CheckResult::ProgramsOwn)
    return;
  if (const std::optional<EditedImage> Ptx = asPtx(Edited, Edit, Input))
    if (std::optional<CheckResult> Result =
            checkWithSkew(Worker, Kernel, *Ptx, Races->Outcome == CheckResult::Passed))
      Into.Checks.push_back(std::move(*Result));
}

} // namespace

void checkKernel(Replayer &Worker, const KeptLaunch &Kernel, const Capsule &Input, Rebuild &Edited,
                 const EditedImage &Edit, const VerifyArguments &Arguments, const Progress &Status,
                 VerifiedKernel &Into) {
  Status.step("comparing");
  const ShapeTrial Main = tryShape(Worker, Kernel, Kernel.Load, Edit,
                                   Arguments.Untimed ? Timing::None : Timing::Steady);
  Into.Launch = Main.Edited;
  Into.Class = Edit.Class;
  Into.Checks = {Main.Check};
  if (!Main.Tried) {
    Into.Failure = Main.Check.Message;
    // An edit that makes the kernel fault or hang has been shown to be wrong.
    if (Into.isWrong())
      Into.Agreement = Outputs::Different;
    return;
  }
  const Trial &Tried = *Main.Tried;
  nameBuffers(Kernel, Input, Edit, Tried, Into);
  Into.Agreement = Tried.Verdict;
  Into.MaxError = Tried.MaxError;
  if (Into.isWrong())
    return;

  checkOtherShapes(Worker, Kernel, Input, Edit, Arguments.Untimed ? Timing::None : Timing::Rough,
                   Into);
  if (Arguments.Thorough && !Into.isWrong()) {
    Status.step("checking it on other input");
    const GpuTurn Turn;
    const Clock::time_point Start = Clock::now();
    std::ranges::move(checkThoroughly(Worker, Kernel, Edit, Start + CheckTime),
                      std::back_inserter(Into.Checks));
    checkPaceOfWarps(Worker, Kernel, Input, Edited, Edit, Into);
    Into.ThoroughSeconds = Seconds(Clock::now() - Start).count();
  }
  if (std::ranges::any_of(Into.Checks, [](auto &Each) { return Each.Difference.has_value(); })) {
    Into.Agreement = Outputs::Different;
    Into.MaxError.reset();
  }
  if (Into.isWrong() || Tried.TwinUs.empty())
    return;
  Into.Achieved = speedupFromPairs(Tried.AgainstUs, Tried.TwinUs);
  Into.BeforeUs = medianOf(Tried.AgainstUs);
  Into.AfterUs = medianOf(Tried.TwinUs);
}

} // namespace gpuopt
