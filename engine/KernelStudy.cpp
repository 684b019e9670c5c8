#include "engine/KernelStudy.h"

#include "analyzers/Roofline.h"
#include "analyzers/Statistics.h"
#include "engine/CeilingCache.h"
#include "engine/HardwareCensus.h"
#include "engine/TrafficFindings.h"
#include "engine/checks/Kept.h"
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
/// Up to this, a rebuilt kernel's time is the program's own but for noise.
constexpr double SameTime = 0.04;

/// The median misleads when later launches do less work, as in a solver that converges.
bool medianIsTypical(const ShapeTimes &Shape) {
  return Shape.Launches >= LaunchesForAMedian && Shape.TypicalUs < 1.5 * Shape.MedianUs;
}

/// Cold caches and clocks explain a factor of two, and the cost of a launch some microseconds.
bool isFarFrom(double ProgramUs, double ReplayUs) {
  return std::max(ProgramUs, ReplayUs) > 2.5 * std::min(ProgramUs, ReplayUs) + 20;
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
  for (const ShapeTimes &Shape : Record.Shapes) {
    Report.TotalUs = Report.TotalUs.value_or(0) + Shape.TotalUs;
    const auto Distance = [&](const StoredCapsule *Each) {
      return std::abs(Each->ProgramUs.value_or(0) - Shape.TypicalUs);
    };
    // Of two that took about as long, the later has the data of a program under way.
    const double AboutUs = Shape.TypicalUs / 10;
    for (const StoredCapsule &Each : Record.Capsules)
      if (Each.Contents.Launch == Shape.Launch &&
          (!Chosen || (Typical == &Shape && Distance(&Each) < Distance(Chosen) + AboutUs))) {
        Chosen = &Each;
        Typical = &Shape;
      }
  }
  if (!Chosen && !Record.Capsules.empty())
    Chosen = &Record.Capsules.back();
  if (!Chosen && !Record.Shapes.empty())
    Typical = &Record.Shapes.front();
  if (Typical) {
    Report.TimeUs = Typical->MedianUs;
    Report.TimeFrom = Basis::Timed;
    if (Typical->Launches >= LaunchesForAMedian && Typical->UpperQuartileUs > 0)
      Report.TimeNoise = noiseOfMedian(Typical->LowerQuartileUs, Typical->MedianUs,
                                       Typical->UpperQuartileUs, Typical->Launches);
  }
  if (Chosen || Typical)
    Report.Launch = Chosen ? Chosen->Contents.Launch : Typical->Launch;
}

KernelStudy::~KernelStudy() { Stop.request_stop(); }

bool KernelStudy::attempt(const char *Code, const std::function<void()> &Step) {
  try {
    Step();
    return true;
  } catch (const ReplayFailure &Failure) {
    if (Failure.isAboutTheMachine())
      Obstacle = {Failure.Code, Failure.what()};
    else if (Failure.Code == "original-faulted" && Record.Shapes.empty())
      Report.Notes.push_back(
          {Code, std::string(Failure.what()) +
                     ". None of its launches ended in the program either, so it "
                     "probably faults there too: run the program under compute-sanitizer."});
    else
      Report.Notes.push_back({Code, Failure.what()});
  } catch (const std::exception &Cause) {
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
    Trial Race = Replayed.race(Rebuilt.get(), nullptr, FixClass::Rounding, Timing::Rough);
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
    if (mismatchIn(Race) > SameTime)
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
  const Trial Race = Replayed.race(ControlTwin.get(), nullptr, FixClass::Rounding, Timing::Rough);
  if (Race.Verdict == Outputs::Different)
    throw Error("Clang's copy of the kernel gives other results than the program's own");
  return {ControlTwin.get(), mismatchIn(Race)};
}

/// Clang's copy has the user's own line for what is inlined from a library, so it comes first.
std::optional<std::vector<StallSamples>> KernelStudy::sampleStalls(const ReplayedLaunch &Replayed) {
  if (!Shared.Options.Counters || Shared.NoCounters)
    return std::nullopt;
  bool TwinIsAlike = false;
  try {
    TwinIsAlike = twinControl(Replayed).Mismatch <= MostMismatch;
  } catch (const Error &) { // The project's own compiler has made the same code as in the program.
  }
  const std::optional<ReplayAnswer> Answer =
      askHardware(StallsRequest{Replayed.imageOf(TwinIsAlike ? ControlTwin.get() : Rebuilt.get())});
  return Answer ? Answer->Stalls : std::nullopt;
}

std::optional<ReplayAnswer> KernelStudy::askHardware(const ReplayRequest &Request) {
  if (!Shared.Options.Counters || Shared.NoCounters)
    return std::nullopt;
  Shared.Status.step("reading hardware counters");
  try {
    return Shared.Worker.ask(Request);
  } catch (const ReplayFailure &Failure) {
    // Sampling also finds nothing in a kernel that is merely too short.
    if (std::holds_alternative<StallsRequest>(Request))
      Report.Notes.push_back(
          {"no-stalls", Failure.Code == "no-counters"
                            ? "sampling caught none of its warps, so it has no stall reasons"
                            : Failure.what()});
    else if (Failure.Code == "no-counter-permission" || Failure.Code == "no-counters")
      Shared.NoCounters = {Failure.Code, Failure.what()};
    else
      Report.Notes.push_back({"counters-failed", Failure.what()});
    return std::nullopt;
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
  const Baseline Original = Shared.Worker.load(Load);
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
  // The hardware is read while the compilers work.
  if (const auto Answer = Known && Wanted.Thorough ? askHardware(CountersRequest{}) : std::nullopt)
    Measured.Hardware = Answer->Counters;
  if (Known)
    attempt("no-control-twin", [&] { Control = findControl(Replayed); });
  attempt("not-kept", Keep);
  if (!Control || !Known)
    return;

  Shared.Status.step("counting");
  if (attempt("no-counts",
              [&] { Measured.Counted = Replayed.count(CountedTwin.get(), Report.Notes); }))
    Report.Operations = Measured.Counted->Operations;
  Report.Roof = rooflineOf(Measured);
  ReplayEvaluator Evaluator(Replayed, About->Command ? About->Command->Compiler : "", *Control,
                            [&] { return twinControl(Replayed); });
  Evaluator.IsUnfaithful = !IsFaithful;
  search(Replayed, Evaluator, Measured, Wanted);
  if (Shared.Options.Keep) {
    makeFolders(Run / "evidence");
    writeJson(Run / "evidence" / (Label + ".json"), Dossier{*Known, Measured});
  }
}

void KernelStudy::countInHardware(Evidence &Measured) {
  const std::optional<ReplayAnswer> Answer = askHardware(CountersRequest{.Operations = true});
  if (!Answer)
    return;
  Measured.Hardware = Answer->Counters;
  Measured.Counted = censusFromHardware(Answer->Counters.value());
  if (Measured.Counted)
    Report.Operations = Measured.Counted->Operations;
  Report.Roof = rooflineOf(Measured);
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
  if (!Chosen)
    return;
  if (About && !Versions)
    adopt(Origins[0], true);
  Evidence Measured{.Gpu = Record.Gpu, .Input = Chosen->Contents};
  attempt("not-replayed", [&] {
    if (Known && Wanted.SearchLaunches && !Shared.Options.Tuning)
      Versions->anticipate(*Known, observed({.Gpu = Record.Gpu,
                                             .Input = Chosen->Contents,
                                             .Uses = Record.Uses.value_or(Resources{}),
                                             .TimeUs = Report.TimeUs.value_or(0)}));
    replay(Measured, Wanted);
  });
  if (Report.Replay && !Report.Operations && Wanted.Thorough)
    attempt("counters-failed", [&] { countInHardware(Measured); });
  Versions.reset();
  if (Report.Replay && !Known && Wanted.Thorough && Record.Module && Shared.Options.Counters &&
      !Shared.NoCounters)
    attempt("no-traffic", [&] {
      const std::string Cubin = readFile(*Record.Module);
      if (Cubin.find(".debug_line") == std::string::npos)
        return;
      const TwinImage Own{*Record.Module, Record.Symbol, Chosen->Contents.Launch};
      addTraffic(Shared.Worker.ask(TrafficRequest{Own}).Traffic.value(), Report);
    });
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
