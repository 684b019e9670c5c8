#include "runtime/replay/Examiner.h"

#include "runtime/replay/kernels/Elements.h"

#include <algorithm>
#include <cmath>

namespace gpuopt::replay {
using kernels::Comparison;

/// With fewer, some of a million elements would by chance have hardly moved.
constexpr unsigned MostNudgedRuns = 8;

Examiner::Examiner(Workspace &Memory, Stopwatch &Clock, Program Original, const LoadRequest &Load,
                   const VariedRequest *MadeUp)
    : Memory(Memory), Clock(Clock), Model(std::move(Original)),
      Launch{.Load = Load,
             .Input = MadeUp ? InputKind::MadeUp : InputKind::Captured,
             .HasFloats = false,
             .HasRandomData = MadeUp && MadeUp->Data != InputData::Captured},
      Rubbish(MadeUp && MadeUp->Rubbish),
      ForgivesSwamped(MadeUp && MadeUp->Data == InputData::Large) {
  if (Rubbish)
    Memory.tools().soilShared(HostilePatterns[0]);
  run(Model);
  for (const Comparison &Zone : Memory.guards().inspect())
    Strays.push_back(differs(Zone));
  Observable = Memory.keepReference(Model);
  Launch.MostTerms = static_cast<double>(volume(Model.shape().Grid) * volume(Model.shape().Block));
  for (const kernels::Survey &Written : Memory.surveyOutputs(Model)) {
    const size_t I = Profiles.size();
    const BufferUse &Use = Memory.useOf(I);
    const auto Count = static_cast<double>(std::max<uint64_t>(Written.Count, 1));
    Profiles.push_back(
        {Use, Written.Count, typicalSize(Written), std::sqrt(Written.Squares / Count)});
    NonFinite += Written.NonFinite;
    const uint64_t Elements = Memory.bytesOf(I) / bytesOf(formatOf(Use));
    Launch.MostTerms = std::max(Launch.MostTerms, static_cast<double>(Elements));
    Launch.HasFloats |= Use.Type != ValueType::Double && Use.Type != ValueType::Integer;
  }
  std::ranges::copy(Memory.digestOutputs(Model, false), std::back_inserter(Bags));
  learnNoise(1);
  Model.Who.PerLaunch = Seconds(20 * OriginalUs / 1e6);
}

double Examiner::launch(const Program &Kernel, unsigned Round) {
  Memory.guards().setRound(Rubbish ? Round : 0);
  Memory.reset(Kernel);
  const auto Soil = [&] {
    if (Rubbish)
      Memory.tools().soilShared(HostilePatterns[Round % 2]);
  };
  return Clock.timeUs(Kernel.Who, 1, Soil, [&] { Kernel.launch(); });
}

void Examiner::learnNoise(unsigned Round) {
  OriginalUs = launch(Model, Round);
  std::vector<kernels::Yardstick> Exact;
  for (const OutputProfile &Output : Profiles)
    Exact.push_back({.Holds = formatOf(Output.Use),
                     .ErrorScale = yardstickFor(Output, FixClass::Exact, Launch).ErrorScale});
  const std::vector<Comparison> Found = Memory.compare(Model, Exact);
  const std::vector<uint64_t> Again = Memory.digestOutputs(Model, false);
  for (size_t I = 0; I < Profiles.size(); ++I) {
    if (differs(Found[I]))
      Profiles[I].Noise = std::max(Profiles[I].Noise.value_or(0), Found[I].MaxError);
    if (Bags[I] != Again[I] || !Memory.isOutput(I))
      Bags[I].reset();
  }
}

bool Examiner::dependsOnOrder() const {
  return !std::ranges::all_of(Profiles, [&](auto &Each) { return replay::repeats(Each, Launch); });
}

Outputs Examiner::repeats() const {
  Outputs Worst = Observable ? Outputs::Identical : Outputs::NotComparable;
  for (size_t I = 0; I < Profiles.size(); ++I)
    if (Profiles[I].Noise)
      Worst =
          std::max(Worst, replay::repeats(Profiles[I], Launch) || Bags[I] ? Outputs::Close
                                                                          : Outputs::NotComparable);
  return Worst;
}

void Examiner::inheritDisorder(const Examiner &Captured) {
  for (size_t I = 0; I < Profiles.size(); ++I)
    if (Captured.Bags[I] && Bags[I] && !replay::repeats(Captured.Profiles[I], Launch))
      Profiles[I].Noise = Captured.Profiles[I].Noise;
}

std::string Examiner::misbehaviour(const Examiner &Captured) const {
  const bool StraysAnyway = std::ranges::count(Captured.Strays, true) > 0;
  for (size_t I = 0; I < Strays.size(); ++I)
    if (Strays[I] && (Memory.guards().zones()[I].IsTail || !StraysAnyway))
      return "the original writes outside its buffers";
  if (!Observable)
    return "the original changes nothing";
  uint64_t Written = 0;
  for (size_t I = 0; I < Profiles.size(); ++I) {
    if (Profiles[I].Use.ReadOnly && Memory.isOutput(I))
      return "the original writes outside its buffers";
    if (!replay::repeats(Profiles[I], Launch) && replay::repeats(Captured.Profiles[I], Launch) &&
        !Bags[I])
      return "the original has a race, or uses memory that is not set";
    Written += Profiles[I].Written;
  }
  if (NonFinite > Captured.NonFinite + (Written / 100))
    return "the original gives results that are not finite";
  return {};
}

const std::vector<double> &Examiner::magnitudes() {
  if (!Magnitudes.empty())
    return Magnitudes;
  for (const kernels::Survey &Values : Memory.surveyInputs(Model)) {
    const double Typical = typicalSize(Values);
    const OutputProfile &Output = Profiles[Magnitudes.size()];
    const double Largest = Output.Use.Type == ValueType::Half ? 0x1p14 : 0x1p40;
    Magnitudes.push_back(std::min(Typical != 0 ? Typical : Output.Typical, Largest));
    Launch.TypicalInput = std::max(Launch.TypicalInput, std::min(Typical, Largest));
  }
  return Magnitudes;
}

void Examiner::nudgeUpTo(unsigned Runs) {
  magnitudes();
  Program Nudged = Model;
  Nudged.Who = {"the original, on slightly changed floats,", NudgeFailed, NudgeFailed, Seconds(1),
                Model.Who.PerLaunch};
  for (; NudgedRuns < Runs; ++NudgedRuns) {
    Memory.nudge(Nudged, nudgeSteps(ValueType::Float, Launch),
                 nudgeSteps(ValueType::Double, Launch), NudgedRuns);
    run(Nudged);
    Memory.noteMoves(Nudged);
  }
  Memory.reset(Model);
}

bool Examiner::isIgnored(size_t Index, const TrialRequest &Request) const {
  return std::ranges::any_of(Request.Ignored,
                             [&](uint64_t At) { return Memory.regions()[Index].contains(At); });
}

Examiner::Findings Examiner::attempt(const Program &Twin, const TrialRequest &Request,
                                     unsigned Round) {
  Findings Found{.LaunchUs = launch(Twin, Round)};
  for (size_t I = 0; I < Profiles.size(); ++I) {
    // A buffer that the original happens to leave as it was may still be rounded anew.
    const bool MayRound = Memory.isOutput(I) || !Profiles[I].Use.ReadOnly;
    Found.Allowed.push_back(
        yardstickFor(Profiles[I], MayRound ? Request.Class : FixClass::Exact, Launch));
  }
  Found.Regions = Memory.compare(Twin, Found.Allowed);
  if (ForgivesSwamped)
    for (Comparison &Each : Found.Regions)
      Each.Counts[kernels::Swamped] = 0;
  Found.Zones = Memory.guards().inspect();
  if (dependsOnOrder())
    Found.Bags = Memory.digestOutputs(Twin, false);
  for (size_t I = 0; I < Profiles.size(); ++I) {
    const bool IsWrong = replay::repeats(Profiles[I], Launch)
                             ? !faultsIn(Found.Regions[I], Profiles[I]).empty()
                             : Bags[I] && Bags[I] != Found.Bags[I];
    if (IsWrong && !isIgnored(I, Request))
      Found.Wrong.push_back(I);
  }
  return Found;
}

bool Examiner::mayBeRounding(const Findings &Found) const {
  return !Found.Wrong.empty() && std::ranges::all_of(Found.Wrong, [&](size_t I) {
    return Memory.isOutput(I) && Found.Allowed[I].Gain > 0 && replay::repeats(Profiles[I], Launch);
  });
}

Trial Examiner::report(const Program &Twin, const TrialRequest &Request, const Findings &Found) {
  Trial Result{.Verdict = Outputs::Identical, .Uses = Twin.resources()};
  if (!Observable)
    Result.Obstacle = "the original changes no memory";
  for (size_t I = 0; I < Profiles.size(); ++I) {
    if (isIgnored(I, Request))
      continue;
    const bool Repeats = replay::repeats(Profiles[I], Launch);
    if (!Repeats && !Bags[I])
      Result.Obstacle = "two runs of the original give different results";
    Result.InAnyOrder |= !Repeats && Bags[I];
    if (differs(Found.Regions[I]))
      Result.Verdict = Outputs::Close;
    if (differs(Found.Regions[I]) && Repeats)
      Result.MaxError = std::max(Result.MaxError.value_or(0), Found.Regions[I].MaxError);
  }
  if (!std::isfinite(Result.MaxError.value_or(0)))
    Result.MaxError.reset();
  if (!Result.Obstacle.empty())
    Result.Verdict = Outputs::NotComparable;

  const auto IsChaotic = [&](size_t I) {
    return faultsIn(Found.Regions[I], Profiles[I]) == std::vector{kernels::Excused};
  };
  if (Launch.Input == InputKind::MadeUp && !Found.Wrong.empty() &&
      std::ranges::all_of(Found.Wrong, IsChaotic)) {
    Result.Verdict = Outputs::NotComparable;
    Result.Obstacle = "the least change to this input changes the original's results greatly";
  } else {
    explain(Twin, Request, Found, Result);
  }
  if (!Result.Mismatches.empty()) {
    Result.Verdict = Outputs::Different;
    Result.Obstacle.clear();
  }
  return Result;
}

void Examiner::explain(const Program &Twin, const TrialRequest &Request, const Findings &Found,
                       Trial &Into) {
  for (size_t Z = 0; Z < Found.Zones.size(); ++Z) {
    if (!differs(Found.Zones[Z]) || Strays[Z])
      continue;
    const auto &[Range, I] = Memory.guards().zones()[Z].Place;
    const Region &Beside = Into.Differing.emplace_back(Memory.regions()[I]);
    const uint64_t First = Range.Address + ~Found.Zones[Z].NotFirst[kernels::Wrong];
    Into.Mismatches.push_back(strayWriteOf(Beside, Profiles[I].Use, Memory.bytesOf(I),
                                           static_cast<int64_t>(First - Beside.Address),
                                           Found.Zones[Z].Counts[kernels::Wrong], Launch.Load));
  }
  std::vector<Symptoms> All;
  for (const size_t I : Found.Wrong) {
    const Comparison &Seen = Found.Regions[I];
    std::vector<kernels::Match> Faults = faultsIn(Seen, Profiles[I]);
    if (Faults.empty()) // Its words are compared in any order, and none is far off.
      Faults = {kernels::Close, kernels::Slight, kernels::Swamped, kernels::Stepped};
    uint64_t Count = 0;
    uint64_t NotFirst = 0;
    for (const kernels::Match Kind : Faults) {
      Count += Seen.Counts[Kind];
      NotFirst = std::max<uint64_t>(NotFirst, Seen.NotFirst[Kind]);
    }
    All.push_back({Memory.bytesOf(I), Count, Memory.elementAt(Twin, I, Count == 0 ? 0 : ~NotFirst),
                   Seen.MaxError, Memory.isOutput(I), Request.Class == FixClass::Exact});
  }
  // Whether the output varies takes another launch to learn, which a rough trial does without.
  if (!All.empty() && Request.Timed != Timing::Rough) {
    const std::vector<uint64_t> First = Memory.digestOutputs(Twin, true);
    launch(Twin, 1);
    Memory.changedInputs(Twin);
    const std::vector<uint64_t> Second = Memory.digestOutputs(Twin, true);
    for (size_t N = 0; N < All.size(); ++N)
      if (const size_t I = Found.Wrong[N]; !Profiles[I].Noise && !Profiles[I].Use.Summed)
        All[N].Varies = First[I] != Second[I];
  }
  for (size_t N = 0; N < All.size(); ++N) {
    const size_t I = Found.Wrong[N];
    const Region &Place = Into.Differing.emplace_back(Memory.regions()[I]);
    Into.Mismatches.push_back(mismatchOf(Place, Profiles[I], All[N], Launch.Load));
  }
}

Examiner::Examined Examiner::examineOnce(const Program &Twin, const TrialRequest &Request,
                                         unsigned Round) {
  Findings Found = attempt(Twin, Request, Round);
  if (!Found.Wrong.empty() && Launch.Input == InputKind::MadeUp) {
    // Other sizes may give the original a race that two runs did not show.
    for (unsigned Again = 0; Again < 3; ++Again)
      learnNoise(Again);
    Found = attempt(Twin, Request, Round);
  }
  if (Request.Nudges && NudgedRuns < MostNudgedRuns && mayBeRounding(Found)) {
    nudgeUpTo(MostNudgedRuns);
    Found = attempt(Twin, Request, Round);
  }
  return {report(Twin, Request, Found), Found.LaunchUs};
}

Examiner::Examined Examiner::examine(const Program &Twin, const TrialRequest &Request) {
  Examined First = examineOnce(Twin, Request, 0);
  if (!Rubbish || First.Result.Verdict == Outputs::Different)
    return First;
  return examineOnce(Twin, Request, 1);
}

} // namespace gpuopt::replay
