#include "engine/checks/Thorough.h"

#include "engine/checks/Experiment.h"
#include "engine/checks/Sanitizer.h"
#include "engine/checks/Skew.h"
#include "engine/checks/Variations.h"
#include "support/Stop.h"

#include <future>

namespace gpuopt {
namespace {

using Clock = std::chrono::steady_clock;
using enum CheckResult::Status;

/// A sanitizer is given no longer for one launch, however much time there is.
constexpr std::chrono::seconds SanitizerLimit{15};

/// Which buffers are cut short with the sizes.
enum class Shrinking : uint8_t { All, Outputs, None };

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
    Original = Worker.keepLoaded(Setup.load());
    for (const auto Step :
         {&ThoroughCheck::tryRubbish, &ThoroughCheck::tryData, &ThoroughCheck::trySmaller,
          &ThoroughCheck::startSanitizersEarly, &ThoroughCheck::trySizes,
          &ThoroughCheck::tryScalars, &ThoroughCheck::tryLargeValues, &ThoroughCheck::tryFences,
          &ThoroughCheck::startSanitizersLate, &ThoroughCheck::awaitSanitizers})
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

  /// Where the edit's launch can be read in several ways, one that works is enough.
  CheckResult compare(const char *Name, const std::string &Subject, const Variation &Input,
                      InputData On) {
    const auto Try = [&](const LaunchChange *Rival) {
      return guarded(Name, Subject, [&] {
        if (Input.HasOtherIntegers && !Setup.edit().FitsAnySize)
          throw Error(UnknownLaunch);
        VariedRequest Request{Setup.request(Input.Launch, Timing::None), On, Input.Ends,
                              TakesRubbish};
        if (On == InputData::Large && Request.Check.Class == FixClass::Rounding)
          Request.Check.Class = FixClass::Approximate;
        if (Rival)
          Request.Check.Twin.Launch = relaunched(Input.Launch, {Rival, 1}).Shape;
        const Trial Tried = askForTrial(Worker, Request);
        EditedUses = Tried.Uses;
        return resultOf(Name, Subject, Tried);
      });
    };
    CheckResult First = Try(nullptr);
    if (hasFailed(First) && !Setup.knowsLaunchFor(Input.Launch))
      for (const LaunchChange &Rival : Setup.edit().Rivals)
        if (CheckResult Other = Try(&Rival); !hasFailed(Other))
          return Other;
    return First;
  }

  void record(const char *Name, const std::optional<Variation> &Input) {
    if (Input && !hasFailure())
      Results.push_back(compare(Name, Input->Description, *Input, Data));
  }

  /// If rubbish changes the original's own results, the other checks run without it.
  void tryRubbish() {
    CheckResult Result = compare("unset-memory", "rubbish in shared memory and round the buffers",
                                 Plans.captured(), InputData::Captured);
    TakesRubbish = Result.Outcome != NotRun;
    const bool WasCompared = EditedUses.has_value();
    if (!TakesRubbish && WasCompared && Original.Repeats != Outputs::NotComparable)
      Result.Outcome = ProgramsOwn;
    Results.push_back(std::move(Result));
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

  /// Leaves the buffers that do not shrink at their captured lengths.
  Variation withLengths(Variation Input) const {
    for (const Region &Memory : Setup.input().Regions) {
      const bool IsInput = std::ranges::any_of(Setup.load().Buffers, [&](const BufferUse &Use) {
        return Use.ReadOnly && Memory.contains(Use.Address);
      });
      if (Shrinks == Shrinking::None || (Shrinks == Shrinking::Outputs && IsInput))
        std::erase_if(Input.Ends, [&](uint64_t End) { return Memory.contains(End); });
    }
    return Input;
  }

  /// Finds which smaller sizes the original takes. Where it fails on an odd one, either it needs
  /// round sizes, or its buffers do not shrink as they seemed to, as when a pitch is compiled in.
  void trySmaller() {
    const std::optional<Variation> Odd = Plans.resized(Sizes::Odd);
    const std::optional<Variation> Halved = Plans.resized(Sizes::Halved);
    if (!Odd && !Halved)
      Results.push_back(
          {SizeCheck, NotRun, "no integer argument explains the grid or a buffer's length"});
    const auto Takes = [&](const Variation &Input) {
      Results.push_back(compare(SizeCheck, Input.Description, Input, Data));
      if (Results.back().Outcome != NotRun)
        Smaller = Input;
      return Smaller.has_value();
    };
    TakesRagged = Odd && Takes(*Odd);
    if (TakesRagged || (Halved && Takes(*Halved)) || !Odd)
      return;
    std::vector<uint64_t> Tried = Odd->Ends;
    for (const Shrinking Less : {Shrinking::Outputs, Shrinking::None}) {
      // With whole outputs, nothing would show that the original needs round sizes.
      if (TakesRagged || (Less == Shrinking::None && !Halved))
        return;
      Shrinks = Less;
      if (const Variation Input = withLengths(*Odd);
          std::exchange(Tried, Input.Ends) != Input.Ends) {
        std::erase_if(Results, [](const CheckResult &Each) { return Each.Name == SizeCheck; });
        TakesRagged = Takes(Input);
      }
    }
  }

  void trySizes() {
    if (!TakesRagged) {
      const std::optional<Variation> Brief = Plans.resized(Sizes::BriefAligned);
      if (Smaller && Brief && Brief->Launch.Arguments != Smaller->Launch.Arguments)
        record(SizeCheck, Brief);
      return;
    }
    for (const Sizes Kind : {Sizes::Even, Sizes::Rising, Sizes::Falling, Sizes::Tiny}) {
      const std::optional<Variation> Input = Plans.resized(Kind);
      record(SizeCheck, Input ? withLengths(*Input) : Input);
    }
  }

  void tryScalars() {
    std::set<unsigned> Fixed;
    for (const LaunchChange &Change : Setup.edit().Changes)
      for (const ArgumentChange &Each : Change.Arguments)
        Fixed.insert(Each.Offset);
    const Variation Base = Smaller.value_or(Plans.captured());
    record("other-scalars", Plans.withOtherReals(Base, Fixed));
    record("other-scalars", Plans.withOtherIntegers(Base));
  }

  void tryLargeValues() {
    if (Setup.edit().KeepsRange && Data == InputData::Signed)
      Results.push_back(compare("other-data", "floats a hundred times as large",
                                Smaller.value_or(Plans.captured()), InputData::Large));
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
    CheckResult Edited = Try(true);
    if (Edited.Outcome != Failed)
      return Edited;
    if (Try(false).Outcome == Failed)
      return {Name, ProgramsOwn, Subject + ": the original reaches outside a buffer too"};
    return {Name, Failed, Edited.Message + ". It reads or writes outside a buffer."};
  }

  void tryFences() {
    Results.push_back(fence(Plans.captured()));
    if (Results.back().Outcome == Passed && TakesRagged && !Smaller->Ends.empty() &&
        Setup.knowsLaunchFor(Smaller->Launch))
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
    const auto Watch = [&](const TwinImage &Image, CheckDeadline Latest) {
      const StopScope Cancellable(Stop.get_token());
      return sanitize(Program, Tool, Worker.gpuUuid(), briefly(Image),
                      std::min(Latest, Clock::now() + SanitizerLimit));
    };
    return guarded(Name, Subject, [&]() -> CheckResult {
      const SanitizerReport Edited = Watch(Setup.edited(Input), Until);
      if (Edited.Worst == SanitizerReport::Clean)
        return Edited.Obstacle.empty()
                   ? CheckResult{Name, Passed, Subject + ", on a few blocks"}
                   : CheckResult{Name, NotRun, Subject + ": " + Edited.Obstacle};
      const bool MayHaveIt = Tool == SanitizerTool::Memcheck ||
                             Original.Uses.StaticSharedBytes + Input.Shape.DynamicSharedBytes > 0;
      // Whose fault it is has to be settled, even if that takes longer than was allowed.
      const SanitizerReport Before =
          MayHaveIt ? Watch(Setup.original(Input), CheckDeadline::max()) : SanitizerReport{};
      if (Before.Worst >= Edited.Worst)
        return {Name, ProgramsOwn, Subject + " finds in the original too: " + Before.Finding};
      return {Name, Failed, Subject + ": " + Edited.Finding};
    });
  }

  /// They take over a second to start, which pays beside the other checks only if those are slow.
  bool hasLongLaunches() const { return Original.TimeUs > 5000; }
  void startSanitizersEarly() {
    if (hasLongLaunches())
      startSanitizers();
  }
  void startSanitizersLate() {
    if (!hasLongLaunches())
      startSanitizers();
  }

  /// Global memory is watched by the other checks.
  void startSanitizers() {
    LaunchInput Input = Setup.captured();
    for (const std::optional<Variation> &Briefer :
         {Smaller, Plans.resized(TakesRagged ? Sizes::Brief : Sizes::BriefAligned)})
      if (Smaller && Briefer && Setup.knowsLaunchFor(Briefer->Launch))
        Input = Briefer->Launch;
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

  Replayer &Worker;
  Experiment Setup;
  Variations Plans;
  CheckDeadline Until;
  std::vector<CheckResult> Results;
  Baseline Original;
  std::optional<Resources> EditedUses;
  InputData Data = InputData::Captured; ///< The least like the captured that the original takes.
  std::optional<Variation> Smaller;     ///< One that the original takes.
  bool TakesRagged = false;
  Shrinking Shrinks = Shrinking::All;
  bool TakesRubbish = true;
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
