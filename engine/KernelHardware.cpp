/// The part of a KernelStudy that has the hardware's counters and samples.
#include "analyzers/Roofline.h"
#include "analyzers/Stalls.h"
#include "engine/HardwareCensus.h"
#include "engine/KernelStudy.h"
#include "engine/TrafficFindings.h"
#include "runtime/cuda/PcSampler.h"
#include "support/Cubin.h"
#include "support/Json.h"

namespace gpuopt {

/// What each costs, in launches of the kernel.
constexpr double LaunchesForCounters = 4, LaunchesForOperations = 10, LaunchesForARace = 2;
constexpr double LaunchesForTraffic = 30;
constexpr const char *NoSamples = "sampling caught none of its warps, so it has no stall reasons";

std::optional<ReplayAnswer> KernelStudy::askHardware(const ReplayRequest &Request) {
  const auto *Counters = std::get_if<CountersRequest>(&Request);
  if (!Shared.Options.Counters || Shared.NoCounters ||
      !affords(!Counters              ? 1
               : Counters->Operations ? LaunchesForOperations
                                      : LaunchesForCounters,
               Counters ? "hardware counters" : "stall reasons"))
    return std::nullopt;
  Shared.Status.step("reading hardware counters");
  try {
    return Shared.Worker.ask(Request);
  } catch (const ReplayFailure &Failure) {
    // Sampling also finds nothing in a kernel that is merely too short.
    if (std::holds_alternative<StallsRequest>(Request))
      Report.Notes.push_back(
          {"no-stalls", Failure.Code == "no-counters" ? NoSamples : Failure.what()});
    else if (Failure.Code == "no-counter-permission" || Failure.Code == "no-counters")
      Shared.NoCounters = {Failure.Code, Failure.what()};
    else
      Report.Notes.push_back({"counters-failed", Failure.what()});
    return std::nullopt;
  }
}

void KernelStudy::takeCounters(const HardwareCounters &Read, Evidence &Measured) {
  Measured.Hardware = Read;
  // These counts are of no line, so the rules must not see them.
  Evidence Whole = Measured;
  Whole.Counted = censusFromHardware(Read);
  if (Whole.Counted)
    Report.Operations = Whole.Counted->Operations;
  Report.Roof = rooflineOf(Whole);
}

void KernelStudy::countInHardware(Evidence &Measured) {
  if (std::exchange(AskedForOperations, true))
    return;
  if (const std::optional<ReplayAnswer> Answer = askHardware(CountersRequest{.Operations = true}))
    takeCounters(Answer->Counters.value(), Measured);
}

/// A library's own lines say nothing to the user, so their samples go to the kernel's line.
std::vector<StallSamples> KernelStudy::onUsersLines(std::vector<StallSamples> Samples) const {
  for (StallSamples &Each : Samples)
    if (Unit && std::ranges::count(Unit->SystemFiles, Each.File) > 0)
      Each = {Report.File, Report.Line.value_or(0), Each.Reason, Each.Samples};
  return Samples;
}

/// Clang's copy has the user's own line for what is inlined from a library, so it comes first.
std::optional<std::vector<StallSamples>> KernelStudy::sampleStalls(const ReplayedLaunch &Replayed) {
  if (!Shared.Options.Counters || Shared.NoCounters)
    return std::nullopt;
  AskedForStalls = true;
  bool TwinIsAlike = false;
  try {
    TwinIsAlike = affords(2 * LaunchesForARace) && twinControl(Replayed).Mismatch <= MostMismatch;
  } catch (const Error &) { // The project's own compiler has made the same code as in the program.
  }
  const std::optional<ReplayAnswer> Answer =
      askHardware(StallsRequest{Replayed.imageOf(TwinIsAlike ? ControlTwin.get() : Rebuilt.get())});
  return Answer ? std::optional(onUsersLines(Answer->Stalls.value())) : std::nullopt;
}

/// The program's own machine code, with line info if the same code can be built with that.
Path KernelStudy::cubinWithLines(const Path &Own) const {
  try {
    if (About && About->Command && About->Command->Compiler == "nvcc") {
      const TwinImage Again = Compilers.build(*About->Command, {}, About->Recipe).Image;
      if (codeHashOf(readFile(Again.File), Record.Symbol) ==
          codeHashOf(readFile(Own), Record.Symbol))
        return Again.File;
    }
  } catch (const Error &) { // The program's own may have lines too.
  }
  return Own;
}

void KernelStudy::takeStalls(const std::vector<StallSamples> &Samples) {
  addStalls(onUsersLines(Samples), Report);
  if (!Samples.empty() && Report.Stalls.empty())
    Report.Notes.push_back({"no-stalls", "its machine code has no line info, so its stalls have no "
                                         "lines. Compile it with -lineinfo"});
}

void KernelStudy::sampleOwnCode() {
  if (!Shared.Options.Counters || Shared.NoCounters || !Record.Module)
    return;
  const Capsule &Input = Chosen->Contents;
  const TwinImage Image{cubinWithLines(*Record.Module), Input.Symbol, Input.Launch};
  if (const std::optional<ReplayAnswer> Answer = askHardware(StallsRequest{Image}))
    takeStalls(Answer->Stalls.value());
  if (!Known && !Shared.NoCounters &&
      readFile(Image.File).find(".debug_line") != std::string::npos &&
      affords(LaunchesForTraffic, "traffic by line"))
    attempt("no-traffic",
            [&] { addTraffic(Shared.Worker.ask(TrafficRequest{Image}).Traffic.value(), Report); });
}

void KernelStudy::useInPlaceMeasurement() {
  const Path File = Record.Module.value_or("").parent_path().parent_path() / InPlaceFolder /
                    inPlaceFileName(Record.Module.value_or("").stem(), Record.Symbol);
  if (!Record.Module || !Shared.Options.Counters || !std::filesystem::exists(File))
    return;
  const auto Taken = readJson<InPlaceMeasurement>(File);
  if (Taken.Samples.empty() && !Taken.Counters) {
    Report.Notes.push_back(
        {"not-measured-in-place",
         "it was not measured inside the program either: " +
             (Taken.Obstacle.empty() ? "sampling caught none of its warps" : Taken.Obstacle)});
    return;
  }
  Report.Notes.push_back(
      {"measured-in-place",
       "it was measured inside the program, where no fix can be timed" +
           (Taken.Obstacle.empty() ? "" : ". It has no roofline: " + Taken.Obstacle)});
  if (Taken.Counters) {
    attempt("no-ceilings", [&] { measurePeaks(); });
    // Events round a launch add some microseconds, which the program's own times lack.
    constexpr double ShortUs = 100;
    const auto Shape = std::ranges::find(Record.Shapes, Taken.Launch, &ShapeTimes::Launch);
    const double OwnUs = Taken.TimeUs.value_or(0);
    Evidence Measured{.Gpu = Record.Gpu,
                      .Peaks = Shared.Peaks.value_or(Ceilings{}),
                      .TimeUs = Shape != Record.Shapes.end() && OwnUs < ShortUs ? Shape->MedianUs
                                                                                : OwnUs};
    takeCounters(*Taken.Counters, Measured);
  }
  if (Taken.Samples.empty())
    Report.Notes.push_back({"no-stalls", NoSamples});
  takeStalls(stallsByLine(Taken.Samples, readFile(cubinWithLines(*Record.Module)), Record.Symbol));
}

} // namespace gpuopt
