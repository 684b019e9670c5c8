#include "engine/KernelStudy.h"

#include "analyzers/Roofline.h"
#include "analyzers/Stalls.h"
#include "analyzers/Statistics.h"
#include "engine/CeilingCache.h"
#include "engine/HardwareCensus.h"
#include "engine/NvccTrial.h"
#include "model/KeptLaunch.h"
#include "rules/Edits.h"
#include "rules/LaunchShapes.h"
#include "support/Json.h"
#include "support/Symbols.h"
#include "toolchain/Patch.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <utility>

namespace gpuopt {

/// The median of fewer launches than this is mostly that of a cold start, after a capture.
constexpr uint64_t LaunchesForAMedian = 3;
/// Beyond this, two compilers' choices of what to fuse and in which order explain no difference.
constexpr double MostRounding = 0.01;

/// It is not in a solver whose later launches find little left to do.
static bool medianIsTypical(const ShapeTimes &Shape) {
  return Shape.Launches >= LaunchesForAMedian && Shape.TypicalUs < 1.5 * Shape.MedianUs;
}

KernelStudy::KernelStudy(const KernelRecord &Record, const StudyContext &Shared, Path Run,
                         std::string Label)
    : Report{.Name = displayName(Record.Symbol),
             .Symbol = Record.Symbol,
             .Launches = Record.Launches,
             .Uses = Record.Uses,
             .Notes = Record.Notes},
      Record(Record), Shared(Shared), Run(std::move(Run)), Label(std::move(Label)) {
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
    ShapeShare = Typical->TotalUs / *Report.TotalUs;
  }
  if (Chosen || Typical)
    Report.Launch = Chosen ? Chosen->Contents.Launch : Typical->Launch;
}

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

TwinRecipe KernelStudy::recipeFor(const KernelOrigin &Origin) const {
  TwinRecipe Recipe{.UnitFile = Origin.UnitFile,
                    .Symbol = Origin.Source.Symbol,
                    .Launch = Report.Launch.value_or(LaunchShape{}),
                    .Arguments = Chosen ? Chosen->Contents.Arguments : std::vector<uint8_t>{}};
  if (Chosen && Chosen->Contents.Cooperative && Record.Gpu.Multiprocessors > 0)
    Recipe.ResidentBlocks = (volume(Recipe.Launch.Grid) - 1) / Record.Gpu.Multiprocessors + 1;
  return Recipe;
}

void KernelStudy::adopt(const KernelOrigin &Origin) {
  Report.File = Origin.Source.Where.File;
  Report.Line = Origin.Source.Where.Line;
  Unit = Origin.Header;
  Known.reset();
  attempt("not-analysed", [&] { Known = Shared.Tools.facts(recipeFor(Origin)).get(); });
}

std::optional<Control> KernelStudy::findControl(const ReplayedLaunch &Replayed) {
  for (const KernelOrigin &Origin : Origins) {
    const bool IsFirst = &Origin == Origins.data();
    Control Candidate{
        recipeFor(Origin),
        (IsFirst ? std::exchange(ControlTwin, {}) : Shared.Tools.twin(recipeFor(Origin))).get()};
    Trial Result = Replayed.race(Candidate.Twin, nullptr);
    Report.Replay->ControlOutputs = Result.Verdict;
    if (Result.Verdict == Outputs::Different && Origins.size() == 1 &&
        Result.MaxError.value_or(1) <= MostRounding) {
      Report.Notes.push_back(
          {"control-rounds-differently",
           fmt::format("rebuilt with no fix, the kernel's results differ by up to {:.1e} from the "
                       "program's own, as when two compilers fuse other products. Fixes were "
                       "checked against the rebuilt kernel's results.",
                       *Result.MaxError)});
      Shared.Worker.expectOutputOf(Replayed.imageOf(Candidate.Twin));
      Result = Replayed.race(Candidate.Twin, nullptr);
    }
    if (Result.Verdict == Outputs::Different)
      continue;
    if (!IsFirst)
      adopt(Origin);
    const double Ratio = speedupFromPairs(Result.AgainstUs, Result.TwinUs).Value;
    Report.Replay->ControlUs = Report.Replay->OriginalUs / Ratio;
    Candidate.Mismatch = std::max(Ratio, 1 / Ratio) - 1;
    if (Candidate.Mismatch > MostMismatch)
      Report.Notes.push_back(
          {"control-time-differs",
           fmt::format(
               "rebuilt with no fix, the kernel takes {:.2f} times as long as the program's "
               "own. Gains were timed on the rebuilt one, so they are marked modelled.",
               1 / Ratio)});
    return Candidate;
  }
  Report.Notes.push_back(
      {"control-output-differs",
       "rebuilt with no fix, the kernel gives other results than the program's own, "
       "so no fix was timed. Check that the source has not changed since the build, "
       "or loosen --rtol and --atol."});
  return std::nullopt;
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

void KernelStudy::replay(Evidence &Measured, Effort Wanted) {
  LoadRequest Load{
      .Folder = Chosen->Folder, .Rtol = Shared.Options.Rtol, .Atol = Shared.Options.Atol};
  if (Known)
    describeOutputs(*Known, Measured, Load);
  if (Typical && medianIsTypical(*Typical))
    Load.ProgramUs = Typical->MedianUs;
  Shared.Status.step("replaying");
  const Baseline Original = Shared.Worker.load(Load);
  Report.Replay = {.OriginalUs = Original.TimeUs,
                   .Cold = Original.Cold,
                   .Noise = noiseOfMedian(Original.SamplesUs)};
  Report.Uses = Measured.Uses = Original.Uses;
  Measured.TimeUs = Original.TimeUs;
  if (!Load.ProgramUs) {
    Report.TimeUs = Original.TimeUs;
    Report.TimeNoise = Report.Replay->Noise;
  }
  attempt("not-kept", [&] { keepForVerify(Load); });
  // After the capsule, whose addresses must be free when it is loaded.
  attempt("no-ceilings", [&] { measurePeaks(); });
  Measured.Peaks = Shared.Peaks.value_or(Ceilings{});
  if (!Known)
    return;

  const ReplayedLaunch Replayed(Shared, Chosen->Contents);
  std::optional<Control> Rebuilt;
  attempt("no-control-twin", [&] { Rebuilt = findControl(Replayed); });
  if (!Rebuilt || !Known)
    return;
  if (Rebuilt->Recipe.UnitFile != Origins[0].UnitFile)
    CountedTwin = Shared.Tools.countedTwin(Rebuilt->Recipe);
  // The hardware is read while the compilers work: first on the counted twin, then on the fixes.
  if (const auto Answer = Wanted.Thorough ? askHardware(CountersRequest{}) : std::nullopt)
    Measured.Hardware = Answer->Counters;
  Shared.Status.step("counting");
  if (attempt("no-counts",
              [&] { Measured.Counted = Replayed.count(CountedTwin.get(), Report.Notes); }))
    Report.Operations = Measured.Counted->Operations;
  Report.Roof = rooflineOf(Measured);
  const std::vector<Diagnosis> Diagnoses = judge(*Known, Measured);
  const KernelView Kernel(*Known, Measured);
  Predictor Twins(Replayed, *Rebuilt,
                  Shared.Options.EmitTwins ? std::optional(Run / "twins" / Label) : std::nullopt);
  Twins.begin(Kernel, Diagnoses, Wanted);
  const std::optional<ReplayAnswer> Sampled =
      Wanted.Thorough ? askHardware(StallsRequest{Replayed.imageOf(Rebuilt->Twin)}) : std::nullopt;
  Twins.finish(Kernel, Diagnoses, Wanted, Report);
  attempt(NoEditCode, [&] { addSourceEdits(Measured, Diagnoses); });
  if (Wanted.Thorough)
    attempt(NoEditCode, [&] {
      timeEditsWithNvcc(Replayed, *std::ranges::find(Origins, Unit, &KernelOrigin::Header), Report);
    });
  if (Sampled)
    addStalls(Sampled->Stalls.value(), Report);
  if (Shared.Options.Keep) {
    makeFolders(Run / "evidence");
    writeJson(Run / "evidence" / (Label + ".json"), Dossier{*Known, Measured});
  }
}

void KernelStudy::keepForVerify(LoadRequest Load) const {
  if (const Path Within = std::filesystem::proximate(Load.Folder, Run); *Within.begin() != "..")
    Load.Folder = Within;
  else
    Load.Folder = std::filesystem::absolute(Load.Folder);
  const KeptLaunch Kept{Record.Symbol, Unit ? Unit->Source : "",
                        Known ? Known->Source : KernelSource{}, std::move(Load)};
  makeFolders(Run / ReplaysFolder);
  writeJson(Run / ReplaysFolder / (hashOf(Kept.Symbol + Kept.Source) + ".json"), Kept);
}

void KernelStudy::addSourceEdits(const Evidence &Measured, std::vector<Diagnosis> Diagnoses) {
  EditedKernel Kernel{*Known, *Unit, Measured.Input.Launch};
  for (const ShapeTimes &Shape : Record.Shapes)
    Kernel.RecordedBlocks.push_back(Shape.Launch.Block);
  if (Report.BestLaunch)
    Diagnoses.push_back({.Fixes = launchesToSearch(KernelView(*Known, Measured))});
  addEdits(Kernel, Diagnoses, Report);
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
  if (MayReplay && Chosen) {
    ControlTwin = Shared.Tools.twin(recipeFor(Origins[0]));
    CountedTwin = Shared.Tools.countedTwin(recipeFor(Origins[0]));
  }
  adopt(Origins[0]);
}

void KernelStudy::study(bool MayReplay, Effort Wanted) {
  if (MayReplay && Chosen) {
    Evidence Measured{.Gpu = Record.Gpu, .Input = Chosen->Contents};
    attempt("not-replayed", [&] { replay(Measured, Wanted); });
    if (Report.Replay && !Report.Operations && Wanted.Thorough)
      attempt("counters-failed", [&] { countInHardware(Measured); });
  }
  if (!Known)
    return;
  std::ranges::copy(Known->Notes, std::back_inserter(Report.Notes));
  if (Report.Replay && Report.Replay->ControlUs)
    return;
  if (Report.Launch)
    Known->Source.Blocks = {Report.Launch->Block};
  attempt("not-analysed", [&] {
    const std::vector<Diagnosis> Diagnoses = judge(*Known);
    for (const Diagnosis &Each : Diagnoses)
      Report.Findings.push_back(Each.Found);
    addEdits({*Known, *Unit}, Diagnoses, Report);
  });
}

} // namespace gpuopt
