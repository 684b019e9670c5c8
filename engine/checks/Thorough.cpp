#include "engine/checks/Thorough.h"

#include "engine/checks/Experiment.h"
#include "engine/checks/Sanitizer.h"
#include "engine/checks/Variations.h"
#include "support/Stop.h"

#include <future>

namespace gpuopt {
namespace {

using Clock = std::chrono::steady_clock;
using enum CheckResult::Status;

/// A sanitizer is given no longer for one launch, however much time there is.
constexpr std::chrono::seconds SanitizerLimit{8};

class ThoroughCheck {
public:
  ThoroughCheck(Replayer &Worker, const KeptLaunch &Kernel, const EditedImage &Edit,
                CheckDeadline Until)
      : Worker(Worker), Setup(Kernel, Kernel.Load, Edit), Plans(Kernel, Setup.input()),
        Until(Until) {}

  ThoroughCheck(const ThoroughCheck &) = delete;
  ThoroughCheck &operator=(const ThoroughCheck &) = delete;
  ~ThoroughCheck() { Stop.request_stop(); }

  std::vector<CheckResult> run() {
    OriginalUses = Worker.load(Setup.load()).Uses;
    for (const auto Step :
         {&ThoroughCheck::tryRubbish, &ThoroughCheck::tryData, &ThoroughCheck::trySmaller,
          &ThoroughCheck::startSanitizers, &ThoroughCheck::trySizes, &ThoroughCheck::tryScalars,
          &ThoroughCheck::tryFences, &ThoroughCheck::awaitSanitizers})
      if (!hasFailure())
        (this->*Step)();
    return std::move(Results);
  }

private:
  bool hasFailure() const { return std::ranges::any_of(Results, hasFailed); }

  /// Runs Step, and turns what it throws into a result.
  CheckResult guarded(const char *Name, const std::string &Subject,
                      const std::function<CheckResult()> &Step) const {
    if (Clock::now() > Until)
      return {Name, NotRun, Subject + ": there was no time left"};
    try {
      return Step();
    } catch (const ReplayFailure &Failure) {
      return resultOf(Name, Subject, Failure);
    } catch (const Error &Cause) {
      return {Name, NotRun, Subject + ": " + Cause.what()};
    }
  }

  CheckResult compare(const char *Name, const std::string &Subject, const Variation &Input,
                      InputData On) {
    return guarded(Name, Subject, [&] {
      const VariedRequest Request{Setup.request(Input.Launch, Timing::None), On, Input.Ends};
      const Trial Tried = Worker.ask(Request).Tried.value();
      EditedUses = Tried.Uses;
      return resultOf(Name, Subject, Tried);
    });
  }

  void record(const char *Name, const std::optional<Variation> &Input) {
    if (Input && !hasFailure())
      Results.push_back(compare(Name, Input->Description, *Input, Data));
  }

  void tryRubbish() {
    Results.push_back(compare("unset-memory", "rubbish in shared memory and round the buffers",
                              Plans.captured(), InputData::Captured));
  }

  void tryData() {
    for (const auto &[Kind, Subject] :
         {std::pair{InputData::Signed, "random floats of both signs"},
          std::pair{InputData::Jittered, "other floats of the captured signs"}}) {
      Results.push_back(compare("other-data", Subject, Plans.captured(), Kind));
      if (Results.back().Outcome != NotRun) {
        Data = Kind;
        return;
      }
    }
  }

  /// Finds which smaller sizes the original takes. Where it fails on an odd one, either it needs
  /// round sizes, or the buffers do not shrink as they seemed to.
  void trySmaller() {
    const std::optional<Variation> Odd = Plans.resized(Sizes::Odd);
    if (!Odd || !Setup.edit().FitsAnySize) {
      Results.push_back({SizeCheck, NotRun,
                         Odd ? "the edit's launch is known for one size only"
                             : "no integer argument explains the grid or a buffer's length"});
      return;
    }
    const auto Takes = [&](const Variation &Input) {
      Results.push_back(compare(SizeCheck, Input.Description, Input, Data));
      if (Results.back().Outcome != NotRun)
        Smaller = Input;
      return Smaller.has_value();
    };
    TakesRagged = Takes(*Odd);
    const std::optional<Variation> Halved = Plans.resized(Sizes::Halved);
    if (TakesRagged || !Halved || Takes(*Halved) || Odd->Ends.empty())
      return;
    Results.resize(Results.size() - 2);
    TakesRagged = Takes({Odd->Launch, {}, Odd->Description});
  }

  void trySizes() {
    if (!TakesRagged)
      return;
    for (const Sizes Kind : {Sizes::Even, Sizes::Rising, Sizes::Falling, Sizes::Tiny}) {
      std::optional<Variation> Input = Plans.resized(Kind);
      if (Input && Smaller->Ends.empty())
        Input->Ends.clear();
      record(SizeCheck, Input);
    }
  }

  void tryScalars() {
    std::set<unsigned> Fixed;
    for (const LaunchChange &Change : Setup.edit().Changes)
      for (const ArgumentChange &Each : Change.Arguments)
        Fixed.insert(Each.Offset);
    const Variation Base = Smaller.value_or(Plans.captured());
    record("other-scalars", Plans.withOtherReals(Base, Fixed));
    if (Setup.edit().FitsAnySize)
      record("other-scalars", Plans.withOtherIntegers(Base));
  }

  CheckResult fence(const Variation &Input) {
    constexpr const char *Name = "stray-accesses";
    const std::string Subject = "buffers at the edge of unmapped memory" +
                                (Input.Description.empty() ? "" : ", with " + Input.Description);
    const auto Try = [&](bool IsEdit) {
      return guarded(Name, Subject, [&]() -> CheckResult {
        const TwinImage Image = IsEdit ? Setup.edited(Input.Launch) : Setup.original(Input.Launch);
        Worker.ask(FencedRequest{Image, Input.Ends});
        return {Name, Passed, Subject};
      });
    };
    const CheckResult Edited = Try(true);
    if (Edited.Outcome != Failed)
      return Edited;
    const CheckResult::Status Original = Try(false).Outcome;
    if (Original == Failed)
      return {Name, ProgramsOwn, Subject + ": the original reaches outside a buffer too"};
    return {Name, Failed, Edited.Message + ". It reads or writes outside a buffer."};
  }

  void tryFences() {
    Results.push_back(fence(Plans.captured()));
    if (Results.back().Outcome == Passed && TakesRagged && !Smaller->Ends.empty())
      Results.push_back(fence(*Smaller));
  }

  /// A sanitizer slows a kernel a hundredfold, and what it looks for shows within a block.
  OnceRequest briefly(TwinImage Image) const {
    Dim3 &Grid = Image.Launch.Grid;
    if (volume(Setup.input().Cluster) == 0)
      Grid = {std::min(Grid[0], Grid[1] > 1 ? 2U : 4U), std::min(Grid[1], 2U), 1};
    return {Setup.load().Folder, std::move(Image)};
  }

  CheckResult sanitized(const Path &Program, SanitizerTool Tool, const LaunchInput &Input) const {
    const char *Name = Tool == SanitizerTool::Racecheck ? RaceCheck : "stray-accesses";
    const std::string Subject = "compute-sanitizer's " + std::string(nameOf(Tool));
    const auto Watch = [&](const TwinImage &Image) {
      const StopScope Cancellable(Stop.get_token());
      return sanitize(Program, Tool, Worker.gpuUuid(), briefly(Image),
                      std::min(Until, Clock::now() + SanitizerLimit));
    };
    return guarded(Name, Subject, [&]() -> CheckResult {
      const SanitizerReport Edited = Watch(Setup.edited(Input));
      if (Edited.Worst == SanitizerReport::Clean)
        return Edited.Obstacle.empty()
                   ? CheckResult{Name, Passed, Subject + ", on a few blocks"}
                   : CheckResult{Name, NotRun, Subject + ": " + Edited.Obstacle};
      const bool MayHaveIt = Tool == SanitizerTool::Memcheck ||
                             OriginalUses.StaticSharedBytes + Input.Shape.DynamicSharedBytes > 0;
      const SanitizerReport Original = MayHaveIt ? Watch(Setup.original(Input)) : SanitizerReport{};
      if (Original.Worst >= Edited.Worst)
        return {Name, ProgramsOwn, Subject + " finds in the original too: " + Original.Finding};
      return {Name, Failed, Subject + ": " + Edited.Finding};
    });
  }

  /// They work beside the other checks. Global memory is watched by those.
  void startSanitizers() {
    LaunchInput Input = Setup.captured();
    if (Smaller)
      Input =
          Plans.resized(TakesRagged ? Sizes::Brief : Sizes::BriefAligned).value_or(*Smaller).Launch;
    if (EditedUses && EditedUses->StaticSharedBytes == 0 &&
        Setup.edited(Setup.captured()).Launch.DynamicSharedBytes == 0)
      return;
    const std::optional<Path> Program = findSanitizer();
    if (!Program) {
      Results.push_back({RaceCheck, NotRun, "there is no compute-sanitizer in the toolkit"});
      return;
    }
    for (const SanitizerTool Tool : {SanitizerTool::Racecheck, SanitizerTool::Memcheck})
      Sanitizers.push_back(
          std::async(std::launch::async, [=, this] { return sanitized(*Program, Tool, Input); }));
  }

  void awaitSanitizers() {
    for (std::future<CheckResult> &Job : Sanitizers)
      Results.push_back(Job.get());
  }

  static constexpr const char *SizeCheck = "other-sizes";
  static constexpr const char *RaceCheck = "races";

  Replayer &Worker;
  Experiment Setup;
  Variations Plans;
  CheckDeadline Until;
  std::vector<CheckResult> Results;
  Resources OriginalUses;
  std::optional<Resources> EditedUses;
  InputData Data = InputData::Captured; ///< The least like the captured that the original takes.
  std::optional<Variation> Smaller;     ///< One that the original takes.
  bool TakesRagged = false;
  std::stop_source Stop;
  std::vector<std::future<CheckResult>> Sanitizers;
};

} // namespace

std::vector<CheckResult> checkThoroughly(Replayer &Worker, const KeptLaunch &Kernel,
                                         const EditedImage &Edit, CheckDeadline Until) {
  constexpr const char *Name = "thorough";
  try {
    return ThoroughCheck(Worker, Kernel, Edit, Until).run();
  } catch (const ReplayFailure &Failure) {
    return {resultOf(Name, "the captured launch", Failure)};
  } catch (const Error &Cause) {
    return {{Name, NotRun, Cause.what()}};
  }
}

} // namespace gpuopt
