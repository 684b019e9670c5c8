#include "runtime/replay/Replay.h"

#include "runtime/replay/Failure.h"
#include "runtime/replay/Fence.h"

#include <fmt/core.h>

#include <algorithm>

namespace gpuopt::replay {

static Seconds fromUs(double Microseconds) { return Seconds(Microseconds / 1e6); }

static Suspect originalSuspect(std::optional<double> KnownUs) {
  return {"the replayed kernel", "original-faulted", "original-hung", Seconds(KnownUs ? 10 : 60),
          20 * fromUs(KnownUs.value_or(0))};
}

static Suspect twinSuspect(const TwinImage &Twin, double OriginalUs) {
  return {Twin.File.empty() ? "the kernel" : "the changed kernel", "twin-faulted", "twin-hung",
          Seconds(2), 20 * fromUs(OriginalUs)};
}

/// Counting and profiling slow a kernel down many times.
static Suspect withPatience(Suspect Who) {
  Who.Grace += Seconds(18);
  Who.PerLaunch *= 25;
  return Who;
}

static std::string readImage(const Path &File) {
  try {
    return readFile(File);
  } catch (const Error &Cause) {
    throw Failure("bad-module", Cause.what());
  }
}

/// A variable that the module does not export keeps the value that the module gives it.
static Capsule withoutHiddenVariables(Capsule Saved, const Module &Code) {
  std::erase_if(Saved.Regions, [&](const Region &Memory) {
    return !Memory.Symbol.empty() && !findVariable(Code, Memory.Symbol);
  });
  return Saved;
}

Replay::Replay(const Gpu &Card, Tools &Shared, Stopwatch &Clock, Capsule Opened,
               std::list<Reservation> Held, const LoadRequest &Request)
    : Card(Card), Asked(Request), Clock(Clock), Addresses(Card, placesOf(Opened), std::move(Held)),
      OwnCode(loadModule(readImage(Opened.Module), Opened.Module)),
      Saved(withoutHiddenVariables(std::move(Opened), OwnCode)), Images(Saved),
      Original(Saved, OwnCode, OwnCode, {}, originalSuspect(Request.ProgramUs)),
      Memory(Shared, Saved, Images, Request, Original, pageBytesOf(Card)),
      Launcher(Shared, Clock, Memory) {
  if (!Request.Untimed)
    Clock.warmUp();
  const double RoughUs = Outcome.emplace(Memory, Clock, model(), Asked).originalUs();
  Original.Who = originalSuspect(RoughUs);
  Measured.Repeats = Outcome->repeats();
  Measured.Uses = Original.resources();
  Measured.ChangesNothing = !Outcome->isObservable();
  Memory.reset(Original);
  chooseMethod(RoughUs, Request);
  Measured.Cold = How.Cold;
  Measured.Restored = How.Restored;
}

/// The kernel whose output is right, with its memory ready.
Program Replay::model() {
  if (!Asked.Standard)
    return Original;
  Program Model = bind(*Asked.Standard);
  Model.Who = Original.Who;
  Memory.reset(Model);
  return Model;
}

/// Goes as many launches deep as a steady sample does, so that no trial meets a new state.
bool Replay::takesSameTimeOnOwnOutput(double RoughUs) {
  Program Reckless = Original;
  Reckless.Who = {"the replayed kernel, launched on its own output,", "needs-restore",
                  "needs-restore", Seconds(2), Original.Who.PerLaunch};
  // Both are timed cold, so that they differ in the data and not in what a restore leaves in L2.
  const Method Steady = steadyMethod(RoughUs);
  const Method Deep{.Leads = Steady.Leads + Steady.Batch - 1, .Restored = false, .Cold = true};
  const double FreshUs = Launcher.medianUs(Original, {.Leads = 1, .Cold = true}, 3);
  const double DeepUs = Launcher.medianUs(Reckless, Deep, 3);
  const bool Harmless = Memory.changedInputs(Original).empty();
  Memory.reset(Original);
  return Harmless && sameTime(FreshUs, DeepUs);
}

void Replay::adopt(std::vector<double> SamplesUs) {
  Measured.TimeUs = median(SamplesUs);
  Measured.SamplesUs = std::move(SamplesUs);
}

void Replay::chooseMethod(double RoughUs, const LoadRequest &Request) {
  How = restoredMethod(RoughUs);
  if (Request.Untimed) {
    adopt({RoughUs});
    return;
  }
  if (outlastsCaches(RoughUs)) {
    std::vector SamplesUs{RoughUs};
    while (SamplesUs.size() < std::min<size_t>(fewestSamples(RoughUs), 3))
      SamplesUs.push_back(Launcher.sampleUs(Original, How));
    adopt(std::move(SamplesUs));
    return;
  }
  // A kernel whose output depends on the order of its threads often appends to a list, which
  // would overflow.
  const bool MayRerun = !Request.AlwaysRestore && !Outcome->dependsOnOrder();
  const double AloneUs = Launcher.medianUs(Original, How, 3);
  const bool Steady = MayRerun && (!Memory.feedsBack() || takesSameTimeOnOwnOutput(AloneUs));
  How = Steady ? steadyMethod(AloneUs) : restoredMethod(AloneUs);
  adopt(Launcher.samplesUs(Original, How, fewestSamples(AloneUs)));
  const double WarmUs = withoutLaunchGap(Measured.TimeUs, How);
  if (!Request.ProgramUs || !clearlyAbove(*Request.ProgramUs, WarmUs))
    return;
  const std::vector<double> ColdUs =
      Launcher.samplesUs(Original, coldMethod(AloneUs), coldSamples(AloneUs));
  if (ranCold(*Request.ProgramUs, WarmUs, median(ColdUs))) {
    How = coldMethod(AloneUs);
    adopt(ColdUs);
  }
}

Program Replay::bind(const TwinImage &Twin) {
  const Module *Code = &OwnCode;
  if (!Twin.File.empty()) {
    const std::string Image = readImage(Twin.File);
    Module &Cached = CodeByHash[hashOf(Image)];
    if (!Cached)
      Cached = loadModule(Image, Twin.File);
    Code = &Cached;
  }
  return {Saved, OwnCode, *Code, Twin, twinSuspect(Twin, Measured.TimeUs)};
}

Trial Replay::tryTwin(const TrialRequest &Request) {
  const Program Twin = bind(Request.Twin);
  const bool IsRough = Request.Timed == Timing::Rough;
  if (IsRough && outlastsCaches(Measured.TimeUs))
    Clock.warmUp();
  auto [Result, CheckedUs] = Outcome->examine(Twin, Request);
  // Where the captured input shows nothing of the kernel's work, other floats may.
  if (Result.Verdict == Outputs::NotComparable && !Outcome->isObservable() &&
      Request.Twin.Rearranged.empty()) {
    VariedRequest Other{.Check = Request, .Data = InputData::Signed, .Rubbish = false};
    Other.Check.Against = Asked.Standard.value_or(TwinImage{});
    if (Trial Varied = tryVaried(Other); Varied.Verdict != Outputs::NotComparable)
      Result = std::move(Varied);
  }
  if (Result.Verdict == Outputs::Different || Request.Timed == Timing::None)
    return Result;
  // The driver may have to make room for local memory during a first launch.
  if (IsRough && Request.Against.File.empty() && Request.Against.Symbol.empty() &&
      Result.Uses.LocalBytes <= Measured.Uses.LocalBytes &&
      oneLaunchTells(CheckedUs, Outcome->originalUs())) {
    Result.TwinUs = {CheckedUs};
    Result.AgainstUs = {outlastsCaches(Measured.TimeUs) ? Measured.TimeUs : Outcome->originalUs()};
  } else {
    timePairs(Twin, bind(Request.Against), Request.Timed, Result);
  }
  return Result;
}

Trial Replay::tryVaried(const VariedRequest &Request) {
  Program Model = bind(Request.Check.Against);
  Model.Who = {"the original", "original-faulted", "original-hung", Seconds(1.5),
               Original.Who.PerLaunch};
  const Program Twin = bind(Request.Check.Twin);
  Workspace Other(Memory, Model, Request, Outcome->magnitudes());
  Examiner Judge(Other, Clock, Model, Asked, &Request);
  Judge.inheritDisorder(*Outcome);
  Trial Result{.Verdict = Outputs::NotComparable,
               .Uses = Twin.resources(),
               .Obstacle = Judge.misbehaviour(*Outcome)};
  if (Result.Obstacle.empty())
    Result = Judge.examine(Twin, Request.Check).Result;
  // An original that reads unset shared memory would otherwise find the rubbish in later trials.
  finish([&] { Memory.tools().soilShared(0); });
  return Result;
}

void Replay::runFenced(const FencedRequest &Request) {
  Fence Apart(Card, Saved, Request.Ends);
  for (const Fence::Side Side : {Fence::Side::End, Fence::Side::Start}) {
    Memory.reset(bind(Request.Twin));
    run(bind(Apart.enclose(Request.Twin, Side)));
  }
}

void Replay::timePairs(const Program &Twin, const Program &Against, Timing Timed, Trial &Into) {
  Memory.reset(Against);
  // A kernel's first launch may include the driver's work on it.
  if (!outlastsCaches(Measured.TimeUs))
    run(Against);
  if (Timed == Timing::Steady)
    Clock.warmUp();
  const auto Enough = Timed == Timing::Steady ? enoughPairs : enoughRoughPairs;
  const auto Start = std::chrono::steady_clock::now();
  while (!Enough(Into.TwinUs, Into.AgainstUs, since(Start))) {
    // Each goes first in turn, so that a drifting clock favours neither.
    const bool TwinFirst = Into.TwinUs.size() % 2 == 1;
    if (TwinFirst)
      Into.TwinUs.push_back(Launcher.sampleUs(Twin, How));
    Into.AgainstUs.push_back(Launcher.sampleUs(Against, How));
    if (!TwinFirst)
      Into.TwinUs.push_back(Launcher.sampleUs(Twin, How));
  }
}

Program Replay::prepareAfresh(const TwinImage &Twin) {
  const std::string &File = Twin.File.empty() ? Saved.Module : Twin.File;
  const Module &Code = SingleUseCode.emplace_back(loadModule(readImage(File), File));
  Program Kernel(Saved, OwnCode, Code, Twin, withPatience(twinSuspect(Twin, Measured.TimeUs)));
  Memory.reset(Kernel);
  return Kernel;
}

void Replay::probe(const ProbeRequest &Request) {
  const std::string Input = Request.Input.empty() ? "" : readFile(Request.Input);
  if (Request.Bytes == 0 || Input.size() > Request.Bytes || Request.Output.empty())
    throw Failure("bad-request", "a probe needs an output file, and room for its input");
  const Program Kernel = prepareAfresh(Request.Twin);
  const std::optional<Region> Variable = findVariable(SingleUseCode.back(), ProbeVariable);
  if (!Variable || Variable->Bytes != sizeof(CUdeviceptr))
    throw Failure("bad-module",
                  fmt::format("{} has no 64-bit variable {}", Kernel.Who.Name, ProbeVariable));
  const DeviceMemory Buffer(Request.Bytes);
  const CUdeviceptr Address = Buffer.address();
  finish([&] {
    GPUOPT_CU(cuMemsetD8Async)(Address, 0, Request.Bytes, nullptr);
    if (!Input.empty())
      GPUOPT_CU(cuMemcpyHtoD)(Address, Input.data(), Input.size());
    GPUOPT_CU(cuMemcpyHtoD)(Variable->Address, &Address, sizeof Address);
  });
  run(Kernel);
  writeFile(Request.Output, download(Address, Request.Bytes));
}

void launchOnce(const Gpu &Card, Capsule Opened, std::list<Reservation> Held,
                const TwinImage &Twin) {
  const AddressSpace Addresses(Card, placesOf(Opened), std::move(Held));
  const Module OwnCode = loadModule(readImage(Opened.Module), Opened.Module);
  const Module Code = Twin.File.empty() ? nullptr : loadModule(readImage(Twin.File), Twin.File);
  Capsule Saved = withoutHiddenVariables(std::move(Opened), OwnCode);
  const Textures Images(Saved);
  const Program Kernel(Saved, OwnCode, Code ? Code : OwnCode, Twin,
                       withPatience(twinSuspect(Twin, 0)));
  for (size_t I = 0; I < Saved.Regions.size(); ++I) {
    const std::string Content = readFile(Saved.Regions[I].File);
    finish([&] { GPUOPT_CU(cuMemcpyHtoD)(Kernel.Addresses[I], Content.data(), Content.size()); });
    Images.fillArray(Kernel.Addresses[I]);
  }
  run(Kernel);
}

} // namespace gpuopt::replay
