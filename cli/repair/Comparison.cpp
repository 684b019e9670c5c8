#include "cli/repair/Comparison.h"

#include "report/Quantities.h"
#include "support/Files.h"
#include "support/Symbols.h"

#include <algorithm>
#include <functional>

namespace gpuopt {
namespace {

using Measure = TimeChange::Measure;

/// How far a time moves from run to run, which one run's samples cannot show. Replays on an H200
/// repeat within about 1%. In the program, clocks and caches are not ours to steady.
constexpr double ReplayDrift = 0.015;
constexpr double ProgramDrift = 0.03;
/// For a report that gives no noise of its own.
constexpr double UsualReplayNoise = 0.01;
constexpr double UsualProgramNoise = 0.05;
/// The first launches also pay for cold caches, idle clocks and the capture before them.
constexpr uint64_t LaunchesForAMedian = 3;
constexpr double FirstLaunchNoise = 1;
/// Times are read in steps of 32 ns, and a few steps are much to a short kernel.
constexpr double JitterUs = 0.1;

TimeChange changeOf(Measure From, double OldUs, double NewUs, double OldNoise, double NewNoise) {
  const double Drift =
      std::hypot(From == Measure::Replay ? ReplayDrift : ProgramDrift, JitterUs / OldUs);
  return {From, OldUs, NewUs, NewUs / OldUs - 1,
          std::hypot(OldNoise, NewNoise, std::sqrt(2.0) * Drift)};
}

bool hasMedian(const KernelReport &Kernel) {
  return Kernel.Launches >= LaunchesForAMedian &&
         !(Kernel.Replay && Kernel.TimeUs == Kernel.Replay->OriginalUs);
}

/// Of the kernel's TimeUs, which is a replay's where the program has too few launches.
double noiseOf(const KernelReport &Kernel) {
  if (hasMedian(Kernel))
    return Kernel.TimeNoise.value_or(UsualProgramNoise);
  return Kernel.Replay ? Kernel.Replay->Noise.value_or(UsualReplayNoise) : FirstLaunchNoise;
}

TimeChange inProgram(const KernelReport &Old, const KernelReport &New) {
  // With several shapes, the two runs may have found different ones typical.
  if (Old.Launch != New.Launch && hasMedian(Old) && hasMedian(New) && Old.TotalUs > 0 &&
      New.TotalUs > 0)
    return changeOf(Measure::Mean, *Old.TotalUs / *Old.Launches, *New.TotalUs / *New.Launches,
                    noiseOf(Old), noiseOf(New));
  return changeOf(Measure::Median, *Old.TimeUs, *New.TimeUs, noiseOf(Old), noiseOf(New));
}

struct TotalTime {
  double Us = 0;
  double NoiseUs = 0;
};

/// A kernel with few launches counts at its replay's time, which is far less noisy.
TotalTime totalOf(const Analysis &Run) {
  TotalTime Sum;
  for (const KernelReport &Kernel : Run.Kernels) {
    const uint64_t Launches = Kernel.Launches.value_or(0);
    const double Us = Launches < LaunchesForAMedian && Kernel.Replay
                          ? Launches * Kernel.TimeUs.value_or(0)
                          : Kernel.TotalUs.value_or(0);
    Sum.Us += Us;
    Sum.NoiseUs += Us * noiseOf(Kernel);
  }
  return Sum;
}

/// Pairs each of New with one of Old, by the first key on which the two agree.
template <class T>
std::map<const T *, const T *>
pairUp(const std::vector<T> &Old, const std::vector<T> &New,
       const std::vector<std::function<std::string(const T &)>> &Keys,
       std::vector<const T *> &Unpaired) {
  std::map<const T *, const T *> Partners;
  for (const T &Each : Old)
    Unpaired.push_back(&Each);
  for (const auto &KeyOf : Keys) {
    std::multimap<std::string, const T *> Free;
    for (const T *Each : Unpaired)
      Free.emplace(KeyOf(*Each), Each);
    for (const T &Each : New) {
      const std::string Key = KeyOf(Each);
      if (Partners.contains(&Each) || !Free.contains(Key))
        continue;
      const T *Partner = Free.extract(Free.lower_bound(Key)).mapped();
      Partners[&Each] = Partner;
      std::erase(Unpaired, Partner);
    }
  }
  return Partners;
}

void compareCounts(const KernelReport &Old, const KernelReport &New, KernelChange &Into) {
  const auto Add = [&](const char *Name, double Was, double Is, double Error = 0) {
    if (std::abs(Is - Was) > Error * std::max(Was, Is))
      Into.Counts.push_back({Name, Was, Is});
  };
  if (Old.Launches && New.Launches)
    Add("launches", *Old.Launches, *New.Launches);
  if (Old.Uses && New.Uses) {
    Add("registers", Old.Uses->Registers, New.Uses->Registers);
    Add("static_shared_bytes", Old.Uses->StaticSharedBytes, New.Uses->StaticSharedBytes);
    Add("local_bytes", Old.Uses->LocalBytes, New.Uses->LocalBytes);
  }
  if (!Old.Operations || !New.Operations || Old.Operations->From != New.Operations->From)
    return;
  const Counts &Was = *Old.Operations;
  const Counts &Is = *New.Operations;
  const double Error = Was.SamplingError + Is.SamplingError;
  Add("fp16", Was.Fp16, Is.Fp16, Error);
  Add("fp32", Was.Fp32, Is.Fp32, Error);
  Add("fp64", Was.Fp64, Is.Fp64, Error);
  Add("tensor", Was.Tensor, Is.Tensor, Error);
  Add("int", Was.Int, Is.Int, Error);
  Add("special", Was.Special, Is.Special, Error);
  // These come from a traced sample of the accesses.
  constexpr double TraceError = 0.02;
  Add("global_sectors", Was.GlobalSectors, Is.GlobalSectors, Error + TraceError);
  Add("shared_wavefronts", Was.SharedWavefronts, Is.SharedWavefronts, Error + TraceError);
}

/// A finding is the same one if its line has only moved, or only been reworded.
void compareFindings(const KernelReport &Old, const KernelReport &New, KernelChange &Into) {
  if (Old.File.empty() || New.File.empty())
    return;
  std::vector<const Finding *> Gone;
  const auto Partners = pairUp<Finding>(
      Old.Findings, New.Findings,
      {[](const Finding &Each) {
         std::string Code = Each.SourceLine;
         std::erase_if(Code, [](unsigned char Letter) { return std::isspace(Letter) != 0; });
         return Each.Rule + Code;
       },
       [](const Finding &Each) { return Each.Rule + Each.Message; },
       [](const Finding &Each) { return Each.Rule + std::to_string(Each.Where.Line); }},
      Gone);
  for (const Finding &Each : New.Findings)
    if (!Partners.contains(&Each))
      Into.Came.push_back({Each.Rule, Each.Where, Each.Message});
  for (const Finding *Each : Gone)
    Into.Went.push_back({Each->Rule, Each->Where, Each->Message});
}

} // namespace

std::optional<TimeChange> compareTimes(const KernelReport &Old, const KernelReport &New) {
  for (const KernelReport *Each : {&Old, &New})
    if (Each->TimeUs.value_or(0) <= 0 || Each->TimeFrom == Basis::Modelled)
      return std::nullopt;
  const TimeChange Own = inProgram(Old, New);
  if (!Old.Replay || !New.Replay || Old.Replay->Cold != New.Replay->Cold ||
      Old.Replay->OriginalUs <= 0 || Own.From == Measure::Mean)
    return Own;
  const TimeChange Replayed = changeOf(
      Measure::Replay, Old.Replay->OriginalUs, New.Replay->OriginalUs,
      Old.Replay->Noise.value_or(UsualReplayNoise), New.Replay->Noise.value_or(UsualReplayNoise));
  // Where time depends on the data, the runs may have captured launches that are not alike. Gap is
  // how far the two measures disagree, in units of their noise. Less of it overrules the replays
  // if the program itself shows no change.
  const double Gap = std::abs(Replayed.Change - Own.Change) / std::hypot(Replayed.Noise, Own.Noise);
  const bool Contradicted =
      hasMedian(Old) && hasMedian(New) && Gap > (std::abs(Own.Change) < Own.Noise / 2 ? 1 : 3);
  return Contradicted || Own.Noise < Replayed.Noise ? Own : Replayed;
}

Comparison compare(const Analysis &Old, const Analysis &New, std::optional<double> Allowed) {
  const auto SymbolOf = [](const KernelReport &Each) {
    return Each.Symbol.empty() ? Each.Name : portableName(Each.Symbol);
  };
  std::vector<const KernelReport *> Gone;
  const auto Partners = pairUp<KernelReport>(
      Old.Kernels, New.Kernels,
      {[&](const KernelReport &Each) { return SymbolOf(Each) + Each.File; },
       [&](const KernelReport &Each) {
         return SymbolOf(Each) + Path(Each.File).filename().string();
       },
       SymbolOf, [](const KernelReport &Each) { return Each.Name; },
       [](const KernelReport &Each) { return Each.Name.substr(0, Each.Name.find('<')); }},
      Gone);
  Comparison Result;
  for (const KernelReport &Kernel : New.Kernels) {
    KernelChange &Change = Result.Kernels.emplace_back(Kernel.Name, KernelChange::Presence::Came);
    if (!Partners.contains(&Kernel))
      continue;
    const KernelReport &Was = *Partners.at(&Kernel);
    Change.In = KernelChange::Presence::Both;
    Change.Time = compareTimes(Was, Kernel);
    compareCounts(Was, Kernel, Change);
    compareFindings(Was, Kernel, Change);
    if (!Allowed || !Change.Time)
      continue;
    Change.Fails = Change.Time->Change > *Allowed && Change.Time->isClear();
    if (!Change.Fails && Change.Time->Noise > std::max(2 * *Allowed, 0.1))
      Result.Notes.push_back(
          {"too-noisy", "the gate cannot see " + Kernel.Name + " slow down by less than " +
                            formatPercent(Change.Time->Noise) +
                            ". Launch it more often, or let both runs replay it."});
  }
  for (const KernelReport *Kernel : Gone)
    Result.Kernels.push_back({Kernel->Name, KernelChange::Presence::Went});
  if (const TotalTime Was = totalOf(Old), Is = totalOf(New); Was.Us > 0 && Is.Us > 0)
    Result.Total =
        changeOf(Measure::Total, Was.Us, Is.Us, Was.NoiseUs / Was.Us, Is.NoiseUs / Is.Us);
  return Result;
}

} // namespace gpuopt
