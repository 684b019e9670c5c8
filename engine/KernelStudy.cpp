#include "engine/KernelStudy.h"

#include "analyzers/Roofline.h"
#include "analyzers/Statistics.h"
#include "engine/CeilingCache.h"
#include "engine/TypicalLaunch.h"
#include "engine/WholeProgram.h"
#include "engine/checks/Kept.h"
#include "support/Cubin.h"
#include "support/Json.h"
#include "support/Paths.h"
#include "support/Stop.h"
#include "support/Symbols.h"
#include "toolchain/OtherUsers.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <utility>

namespace gpuopt {
namespace {

/// The median of fewer launches than this is mostly that of a cold start, after a capture.
constexpr uint64_t LaunchesForAMedian = 3;
/// A shape with less than this of the costliest one's time does not stand for the kernel.
constexpr double MinorShare = 0.1;
/// Up to this, a rebuilt kernel's time is the program's own but for noise.
constexpr double SameTime = 0.04;

/// What each step costs, in launches of the kernel. A counted twin is slow, and runs twice.
constexpr double LaunchesForALoad = 3, LaunchesForCounts = 6, LaunchesForSteadyRace = 5,
                 LaunchesForAWinner = 12;
/// `tune` needs a slow kernel's launches for its candidates, and can find those without counts.
constexpr double LaunchesForCountsInTune = 4 * LaunchesForCounts;
/// A step that takes no longer is never left out.
constexpr Seconds Negligible{1};
/// For a compiler, however late it is.
constexpr Seconds LeastWait{3};
/// Less than reading the hardware takes.
constexpr Seconds ShortWait{0.3};

/// The median misleads when later launches do less work, as in a solver that converges.
bool medianIsTypical(const ShapeTimes &Shape) {
  return Shape.Launches >= LaunchesForAMedian && Shape.TypicalUs < 1.5 * Shape.MedianUs;
}

/// True if the files that the plugin read are still as it read them.
bool sourcesAreAtHand(const UnitHeader &Unit) {
  std::error_code Ignored;
  return !Unit.FileHashes.empty() && std::ranges::all_of(Unit.FileHashes, [&](const auto &File) {
    return std::filesystem::is_regular_file(File.first, Ignored) &&
           hashOf(readFile(File.first)) == File.second;
  });
}

double mismatchIn(const Trial &Race) {
  const double Ratio = speedupFromPairs(Race.AgainstUs, Race.TwinUs).Value;
  return std::max(Ratio, 1 / Ratio) - 1;
}

} // namespace

KernelStudy::KernelStudy(const KernelRecord &Record, const StudyContext &Shared,
                         const Compilations &Builds, Builder &Compilers, Path Run,
                         std::string Label)
    : Report{.Name = displayName(Record.Symbol),
             .Symbol = Record.Symbol,
             .Launches = Record.Launches,
             .Uses = Record.Uses,
             .Notes = Record.Notes},
      Record(Record), Shared(Shared), Builds(Builds), Compilers(Compilers), Run(std::move(Run)),
      Label(std::move(Label)) {
  if (!Record.Shapes.empty())
    Report.TotalUs = totalUs(Record);
  const TypicalLaunch Launch = typicalLaunchOf(Record);
  Chosen = Launch.Captured;
  Typical = Launch.Shape;
  if (Typical) {
    Report.TimeUs = Typical->MedianUs;
    Report.TimeFrom = Basis::Timed;
    if (Typical->Launches >= LaunchesForAMedian && Typical->UpperQuartileUs > 0)
      Report.TimeNoise = noiseOfMedian(Typical->LowerQuartileUs, Typical->MedianUs,
                                       Typical->UpperQuartileUs, Typical->Launches);
  }
  if (Chosen && Typical && Typical->TotalUs < MinorShare * Record.Shapes.front().TotalUs)
    Report.Notes.push_back(
        {"minor-shape", "its figures are of a launch that takes little of its time, since the "
                        "costliest was not captured. Choose it with -k, or raise --capture-mb."});
  if (Chosen || Typical)
    Report.Launch = Chosen ? Chosen->Contents.Launch : Typical->Launch;
}

KernelStudy::~KernelStudy() { Stop.request_stop(); }

bool KernelStudy::attempt(const char *Code, const std::function<void()> &Step) {
  const auto NoteLateness = [&] {
    if (std::ranges::count(Report.Notes, "out-of-time", &Note::Code) == 0)
      Report.Notes.push_back({"out-of-time",
                              "the time ran out during its analysis. Raise --budget, "
                              "or choose this kernel with -k."});
  };
  try {
    Step();
    return true;
  } catch (const ReplayFailure &Failure) {
    if (Stop.stop_requested())
      NoteLateness();
    else if (Failure.isAboutTheMachine())
      Obstacle = {Failure.Code, Failure.what()};
    else if (Failure.Code == "original-faulted" && Record.Shapes.empty())
      Report.Notes.push_back(
          {Code, std::string(Failure.what()) +
                     ". None of its launches ended in the program either, so it "
                     "probably faults there too: run the program under compute-sanitizer."});
    else
      Report.Notes.push_back({Code, Failure.what()});
  } catch (const std::exception &Cause) {
    if (Stop.stop_requested())
      NoteLateness();
    else
      Report.Notes.push_back({Code, Cause.what()});
  }
  return false;
}

KernelVersions::Subject KernelStudy::subjectOf(const KernelOrigin &Origin) const {
  KernelVersions::Subject Made{
      .Recipe = {.UnitFile = Origin.UnitFile,
                 .Symbol = Origin.Source.Symbol,
                 .Launch = Report.Launch.value_or(LaunchShape{}),
                 .Arguments = Chosen ? Chosen->Contents.Arguments : std::vector<uint8_t>{}},
      .Kernel = Origin.Source,
      .Command = Origin.Command};
  if (Chosen && Chosen->Contents.Cooperative && Record.Gpu.Multiprocessors > 0)
    Made.Recipe.ResidentBlocks =
        (volume(Made.Recipe.Launch.Grid) - 1) / Record.Gpu.Multiprocessors + 1;
  if (!Made.Command && sourcesAreAtHand(*Origin.Header))
    Made.Command = Builds.commandFor(Origin.Header->Source);
  if (Made.Command)
    Made.Source = Builds.requestOf(*Made.Command);
  else
    Made.Source.Build.Source = Origin.Header->Source;
  return Made;
}

void KernelStudy::adopt(const KernelOrigin &Origin, bool MayReplay) {
  if (Origin.Source.Name != displayName(Origin.Source.Symbol))
    Report.Name = Origin.Source.Name;
  Report.File = Origin.Source.Where.File;
  Report.Line = Origin.Source.Where.Line;
  About = subjectOf(Origin);
  Unit = Origin.Header;
  Known.reset();
  const StopScope Scope(Stop.get_token());
  std::future<Facts> Reading = Shared.Tools.facts(About->Recipe);
  if (MayReplay && Chosen) {
    CountedTwin = Shared.Tools.countedTwin(About->Recipe);
    Rebuilt = ControlTwin = Shared.Tools.twin(About->Recipe);
    if (About->Command && About->Command->Compiler == "nvcc")
      Rebuilt = inBackground(
          [this, Own = *About] { return Compilers.build(*Own.Command, {}, Own.Recipe); });
    if (About->Command)
      About->Others = otherUsersOf(About->Kernel, About->Command->File, Builds);
    Versions = std::make_unique<KernelVersions>(
        *About, Compilers, Shared.Tools, Shared.Options.Tuning ? &*Shared.Options.Tuning : nullptr);
  }
  attempt("not-analysed", [&] { Known = Reading.get(); });
}

std::optional<ReplayEvaluator::Control> KernelStudy::findControl(const ReplayedLaunch &Replayed) {
  for (const KernelOrigin &Origin : Origins) {
    if (&Origin != Origins.data())
      adopt(Origin, true);
    Trial Race;
    try {
      Race = Replayed.race(Rebuilt.get(), nullptr, FixClass::Rounding, Timing::Rough);
    } catch (const ReplayFailure &Failure) {
      // The code of a namesake in another file may do anything on this input.
      if (&Origin == &Origins.back() || Failure.isAboutTheMachine())
        throw;
    }
    Report.Replay->ControlOutputs = Race.Verdict;
    if (Race.Verdict == Outputs::Different)
      continue;
    if (Race.Verdict == Outputs::Close && RepeatsItself) {
      Report.Notes.push_back(
          {"control-rounds-differently",
           fmt::format("rebuilt with no fix, the kernel's results differ by up to {:.1e} from the "
                       "program's own, as when two compilers fuse other products. Fixes were "
                       "checked against the rebuilt kernel's results.",
                       Race.MaxError.value_or(0))});
      Load.Standard = Replayed.imageOf(Rebuilt.get());
      Shared.Worker.load(Load);
    }
    if (mismatchIn(Race) > SameTime && affords(LaunchesForSteadyRace))
      Race = Replayed.race(Rebuilt.get(), nullptr);
    const double Ratio = speedupFromPairs(Race.AgainstUs, Race.TwinUs).Value;
    Report.Replay->ControlUs = Report.Replay->OriginalUs / Ratio;
    if (mismatchIn(Race) > MostMismatch)
      Report.Notes.push_back(
          {"control-time-differs",
           fmt::format(
               "rebuilt with no fix, the kernel takes {:.2f} times as long as the program's "
               "own. Gains were timed on the rebuilt one, so they are marked modelled. Check "
               "that the program was built from these sources, with these flags.",
               1 / Ratio)});
    return mismatchIn(Race) > SameTime ? ReplayEvaluator::Control{Rebuilt.get(), mismatchIn(Race)}
                                       : ReplayEvaluator::Control{};
  }
  if (Origins.size() > 1)
    adopt(Origins[0], false);
  Report.Notes.push_back(
      {"control-output-differs",
       "rebuilt with no fix, the kernel gives other results than the program's own, "
       "so no fix was timed. Check that the source has not changed since the build, "
       "or loosen --rtol and --atol."});
  return std::nullopt;
}

ReplayEvaluator::Control KernelStudy::twinControl(const ReplayedLaunch &Replayed) {
  Trial Race = Replayed.race(ControlTwin.get(), nullptr, FixClass::Rounding, Timing::Rough);
  if (Race.Verdict == Outputs::Different)
    throw Error("Clang's copy of the kernel gives other results than the program's own");
  if (mismatchIn(Race) > MostMismatch && affords(LaunchesForSteadyRace))
    Race = Replayed.race(ControlTwin.get(), nullptr);
  return {ControlTwin.get(), mismatchIn(Race)};
}

bool KernelStudy::affords(double Launches, const char *What) {
  const Seconds One(Report.TimeUs.value_or(0) / 1e6);
  if (Launches * One <= std::max(Until.value().left() / 2, Negligible))
    return true;
  if (What)
    Report.Notes.push_back(
        {"too-long", fmt::format("a launch takes {:.2f} s, so the budget had no room for {}. Raise "
                                 "--budget, or record a smaller input.",
                                 One.count(), What)});
  return false;
}

void KernelStudy::count(const ReplayedLaunch &Replayed, Evidence &Measured, bool MayAskHardware) {
  Shared.Status.step("counting");
  const bool IsCounted =
      affords(Shared.Options.Tuning ? LaunchesForCountsInTune : LaunchesForCounts,
              "counts by line") &&
      attempt("no-counts", [&] {
        if (Record.Module && readCubinSymbols(readFile(*Record.Module)).LaunchesKernels &&
            Known->HidesAccesses)
          throw Error("it launches kernels from the device, so it has no counts by line");
        if (CountedTwin.wait_for(std::max(Until->left() / 2, LeastWait)) !=
            std::future_status::ready)
          throw Error("its counted copy took too long to compile, so it has no counts by line");
        // Only the results show that the compilers agree on where a lambda's captures lie.
        if (About->Kernel.Name != displayName(Record.Symbol))
          twinControl(Replayed);
        Measured.Counted = Replayed.count(CountedTwin.get(), Report.Notes);
      });
  if (IsCounted) {
    Report.Operations = Measured.Counted->Operations;
    Report.Roof = rooflineOf(Measured);
  } else if (MayAskHardware) {
    countInHardware(Measured);
  }
}

void KernelStudy::measurePeaks() {
  if (Shared.Peaks)
    return;
  Shared.Status.step("measuring the card's ceilings");
  Shared.Peaks = ceilingsOf(Record.Gpu, Shared.Worker);
}

void KernelStudy::openCard() {
  try {
    if (Chosen) {
      Shared.Worker.ask(OpenRequest{Chosen->Folder});
      measurePeaks();
    }
  } catch (const Error &) { // The replay will meet the same trouble, and name it.
  }
}

LoadRequest KernelStudy::loadRequest() const {
  LoadRequest Request{.Folder = Chosen->Folder};
  Request.Rtol = Shared.Options.Rtol;
  Request.Atol = Shared.Options.Atol;
  Request.ToleranceGiven = Shared.Options.RtolGiven;
  if (Known)
    describeOutputs(*Known, {.Gpu = Record.Gpu, .Input = Chosen->Contents}, Request);
  if (Typical && medianIsTypical(*Typical))
    Request.ProgramUs = Typical->MedianUs;
  return Request;
}

/// Returns whether it took about as long as in the program.
bool KernelStudy::replayOriginal(Evidence &Measured) {
  Load = loadRequest();
  Shared.Status.step("replaying");
  Baseline Original = Shared.Worker.load(Load);
  // Once a solver has converged, its launches show nothing of what an edit computes.
  if (const StoredCapsule *Earlier =
          Original.ChangesNothing ? earlierAlike(Record, *Chosen) : nullptr) {
    Chosen = Earlier;
    Measured.Input = Chosen->Contents;
    Load = loadRequest();
    Original = Shared.Worker.load(Load);
  }
  RepeatsItself = Original.Repeats == Outputs::Identical;
  Report.Replay = {.OriginalUs = Original.TimeUs,
                   .Cold = Original.Cold,
                   .Noise = noiseOfMedian(Original.SamplesUs)};
  Report.Uses = Measured.Uses = Original.Uses;
  Measured.TimeUs = Original.TimeUs;
  if (Typical && isFarFrom(Typical->MedianUs, Original.TimeUs) &&
      isFarFrom(Chosen->ProgramUs.value_or(Typical->TypicalUs), Original.TimeUs)) {
    Report.Notes.push_back(
        {"replay-time-differs",
         fmt::format("replayed, it takes {:.1f} us, and in the program {:.1f} us, as when it waits "
                     "for the host or runs beside other work. The program's time is given, and "
                     "gains are marked modelled.",
                     Original.TimeUs, Typical->MedianUs)});
    return false;
  }
  if (!Load.ProgramUs) {
    Report.TimeUs = Original.TimeUs;
    Report.TimeNoise = Report.Replay->Noise;
  }
  return true;
}

void KernelStudy::replay(Evidence &Measured, const Effort &Wanted) {
  const bool IsFaithful = replayOriginal(Measured);
  const auto Keep = [&] {
    storeKeptLaunch(keptLaunchOf(Record, loadRequest(), About ? About->Source.Build.Source : "",
                                 About ? About->Kernel : KernelSource{}, Known ? &*Known : nullptr),
                    Run);
  };
  // After the capsule, whose addresses must be free when it is loaded.
  attempt("no-ceilings", [&] { measurePeaks(); });
  Measured.Peaks = Shared.Peaks.value_or(Ceilings{});
  const ReplayedLaunch Replayed(Shared, Chosen->Contents);
  std::optional<ReplayEvaluator::Control> Control;
  const auto CheckAndCount = [&] {
    attempt("no-control-twin", [&] {
      // `tune` is not called off at the end of its budget, since it has winners to check then.
      const Seconds Left = std::max(Wanted.FirstResultBy.left(), Seconds(0)) + LeastWait;
      if (Shared.Options.Tuning && Rebuilt.wait_for(Left) != std::future_status::ready) {
        Stop.request_stop();
        throw Error("its file took too long to compile");
      }
      Control = findControl(Replayed);
    });
    if (Control && Known)
      count(Replayed, Measured, Wanted.Thorough);
  };
  // The hardware is read while the first candidates are compiled. Counts tell better which those
  // are, unless they would have to wait for a compiler themselves.
  const bool CountsFirst = Known && Rebuilt.wait_for(ShortWait) == std::future_status::ready;
  if (CountsFirst)
    CheckAndCount();
  if (Known && Wanted.SearchLaunches && (Control || !CountsFirst))
    Versions->anticipate(*Known, Measured, observed(Measured));
  if (const auto Answer = Known && Wanted.Thorough && !Measured.Hardware
                              ? askHardware(CountersRequest{})
                              : std::nullopt) {
    Measured.Hardware = Answer->Counters;
    Report.Roof = rooflineOf(Measured);
  }
  if (Known && !CountsFirst)
    CheckAndCount();
  attempt("not-kept", Keep);
  if (!Control || !Known)
    return;

  const std::string BuiltBy = About->Command ? About->Command->Compiler : "";
  // Unless nvcc built it, the control is Clang's copy, and has been raced already.
  ReplayEvaluator Evaluator(Replayed, BuiltBy, *Control, [&, Mismatch = Control->Mismatch] {
    return BuiltBy == "nvcc" ? twinControl(Replayed)
                             : ReplayEvaluator::Control{ControlTwin.get(), Mismatch};
  });
  Evaluator.IsUnfaithful = !IsFaithful;
  Effort Left = Wanted;
  // A trial that has begun is finished, and `tune` then times and checks its winner.
  const double After = Shared.Options.Tuning ? LaunchesForAWinner : 1;
  Left.SearchUntil = Wanted.SearchUntil.plus(
      -std::min(After * Seconds(Measured.TimeUs / 1e6), Wanted.SearchUntil.left() / 2));
  search(Replayed, Evaluator, Measured, Left);
  if (Shared.Options.Keep) {
    makeFolders(Run / "evidence");
    writeJson(Run / "evidence" / (Label + ".json"), Dossier{*Known, Measured});
  }
}

void KernelStudy::prepare(UnitFinder &Units, bool MayReplay) {
  if (std::exchange(Prepared, true))
    return;
  Origins = Units.find(Record, Report.Notes);
  if (Origins.empty())
    return;
  adopt(Origins[0], MayReplay);
  if (Known)
    std::ranges::copy(Known->Notes, std::back_inserter(Report.Notes));
  if (About->Command && About->Command->DeviceDebug)
    Report.Notes.push_back({"debug-build",
                            "it was built with -G, which switches optimisation off. Build without "
                            "-G before you act on its times and gains."});
}

void KernelStudy::study(const Effort &Wanted) {
  Until = Wanted.SearchUntil;
  // A replay comes before all else, so it may take the whole of the time, not just half.
  if (Chosen && affords(LaunchesForALoad / 2, "a replay")) {
    if (About && !Versions)
      adopt(Origins[0], true);
    Evidence Measured{.Gpu = Record.Gpu, .Input = Chosen->Contents};
    attempt("not-replayed", [&] { replay(Measured, Wanted); });
    if (Report.Replay && !Report.Operations && Wanted.Thorough)
      attempt("counters-failed", [&] { countInHardware(Measured); });
    if (Report.Replay && !AskedForStalls && Wanted.Thorough)
      attempt("no-stalls", [&] { sampleOwnCode(); });
  }
  if (!Report.Replay)
    attempt("counters-failed", [&] { useInPlaceMeasurement(); });
  Versions.reset();
}

void KernelStudy::addStaticFindings() {
  if (!Known || (Report.Replay && Report.Replay->ControlUs))
    return;
  if (Report.Launch)
    Known->Source.Blocks = {Report.Launch->Block};
  attempt("not-analysed", [&] {
    for (const Diagnosis &Each : judge(*Known))
      Report.Findings.push_back(Each.Found);
  });
}

std::optional<TunableKernel> KernelStudy::tunable() {
  if (!About || !About->Command)
    return std::nullopt;
  TunableKernel Kernel{.Record = &Record, .Report = &Report, .About = *About, .Won = Won};
  for (const auto &[File, Hash] : Unit->FileHashes)
    Kernel.Files.insert(realPath(File));
  if (Chosen)
    Kernel.Kept =
        keptLaunchOf(Record, Load.Folder.empty() ? loadRequest() : Load, About->Source.Build.Source,
                     About->Kernel, Known ? &*Known : nullptr);
  return Kernel;
}

} // namespace gpuopt
