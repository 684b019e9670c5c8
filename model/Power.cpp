#include "model/Power.h"

#include "support/JsonCodec.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

namespace gpuopt {
GPUOPT_JSON_DOCUMENT(PowerSample);

namespace {

using Samples = std::span<const PowerSample>;
using Reading = std::optional<double> PowerSample::*;

// The bits are nvml.h's.
constexpr uint64_t IdleBit = 0x1;

struct Slowdown {
  uint64_t Bits;
  const char *Cause;
  const char *Remedy;
};

/// The gravest first. The general hardware bit is also set by the two before it.
constexpr std::array Slowdowns{
    Slowdown{0x20 | 0x40, "heat", "Check its cooling"},
    Slowdown{0x80, "the power supply's brake", "Check its power supply"},
    Slowdown{0x8, "a hardware slowdown", "Check its cooling and its power supply"},
    Slowdown{0x4, "its power limit",
             "For steady times, lock a lower clock with nvidia-smi --lock-gpu-clocks"}};

/// A card also flags limits that cost it next to no speed, and flags some for a moment whenever it
/// changes its clock.
constexpr double FullSpeed = 0.97;
constexpr double LeastThrottledShare = 0.1;

bool isIdle(const PowerSample &Sample) { return (Sample.ClockReasons.value_or(0) & IdleBit) != 0; }

const Slowdown *slowdownOf(const PowerSample &Sample) {
  if (Sample.ClockMHz && Sample.TopClockMHz && *Sample.ClockMHz >= FullSpeed * *Sample.TopClockMHz)
    return nullptr;
  for (const Slowdown &Each : Slowdowns)
    if ((Sample.ClockReasons.value_or(0) & Each.Bits) != 0)
      return &Each;
  return nullptr;
}

std::vector<PowerSample> atWork(Samples All) {
  std::vector<PowerSample> Working(All.begin(), All.end());
  std::erase_if(Working, isIdle);
  return Working;
}

struct Spread {
  std::optional<double> Least, Mean, Most;
};

Spread spreadOf(Samples All, Reading Field) {
  std::vector<double> Values;
  for (const PowerSample &Sample : All)
    if (Sample.*Field)
      Values.push_back(*(Sample.*Field));
  if (Values.empty())
    return {};
  const auto [Least, Most] = std::ranges::minmax(Values);
  return {Least, std::accumulate(Values.begin(), Values.end(), 0.0) / Values.size(), Most};
}

std::map<std::string, std::vector<PowerSample>> byCard(Samples All) {
  std::map<std::string, std::vector<PowerSample>> Cards;
  for (const PowerSample &Sample : All)
    Cards[Sample.Gpu].push_back(Sample);
  return Cards;
}

/// Processes that share a card read the same counter, so it counts once.
std::optional<double> joulesOf(Samples All) {
  double Sum = 0;
  for (const auto &[Gpu, OfCard] : byCard(All)) {
    const Spread Counter = spreadOf(OfCard, &PowerSample::Joules);
    if (Counter.Most == Counter.Least) // It has no counter, or the run fell between two updates.
      return std::nullopt;
    Sum += *Counter.Most - *Counter.Least;
  }
  return Sum;
}

std::optional<Note> throttlingOf(Samples OfCard, std::string_view When) {
  const std::vector<PowerSample> Working = atWork(OfCard);
  std::vector<PowerSample> Slowed;
  std::ranges::copy_if(Working, std::back_inserter(Slowed), slowdownOf);
  if (Slowed.empty() || Slowed.size() < LeastThrottledShare * Working.size())
    return std::nullopt;
  const Slowdown &Gravest = *slowdownOf(std::ranges::min(Slowed, {}, slowdownOf));
  std::string Clocks;
  if (const std::optional<double> Lowest = spreadOf(Slowed, &PowerSample::ClockMHz).Least)
    Clocks = fmt::format(", down to {:.0f} MHz", *Lowest);
  if (const std::optional<double> Top = Slowed[0].TopClockMHz; Top && !Clocks.empty())
    Clocks += fmt::format(" from {:.0f}", *Top);
  return Note{"throttled",
              fmt::format("{}, the GPU was throttled by {} in {} of {} samples{}, so times may be "
                          "too long and uneven. {}.",
                          When, Gravest.Cause, Slowed.size(), Working.size(), Clocks,
                          Gravest.Remedy)};
}

std::optional<Note> sharingOf(Samples All, std::string_view When) {
  unsigned Most = 0;
  for (const PowerSample &Sample : All)
    Most = std::max(Most, Sample.OtherProcesses.value_or(0));
  if (Most == 0)
    return std::nullopt;
  return Note{"shared-gpu",
              fmt::format("{}, {} on the same GPU. Processes take turns on a card, so times may be "
                          "too long and uneven. Measure on a GPU of your own.",
                          When,
                          Most == 1 ? "another process was"
                                    : fmt::format("{} other processes were", Most))};
}

std::vector<PowerSample> readSamples(const Path &File) {
  const std::string Text = readFile(File);
  std::vector<PowerSample> Read;
  // A last line without its end was torn by a kill.
  for (size_t Start = 0, End = 0; (End = Text.find('\n', Start)) != std::string::npos;
       Start = End + 1)
    Read.push_back(fromJson<PowerSample>(Text.substr(Start, End - Start), File.native()));
  return Read;
}

} // namespace

std::optional<PowerReport> summarisePower(Samples All) {
  if (All.empty())
    return std::nullopt;
  // An idle card drops its clocks, which says nothing of the kernels.
  const std::vector<PowerSample> Working = atWork(All);
  const Samples Clocked = Working.empty() ? All : Samples(Working);
  const Spread Watts = spreadOf(All, &PowerSample::Watts);
  const Spread Clock = spreadOf(Clocked, &PowerSample::ClockMHz);
  return PowerReport{.Samples = All.size(),
                     .MeanWatts = Watts.Mean,
                     .PeakWatts = Watts.Most,
                     .LimitWatts = spreadOf(All, &PowerSample::LimitWatts).Most,
                     .Joules = joulesOf(All),
                     .MeanClockMHz = Clock.Mean,
                     .LowestClockMHz = Clock.Least,
                     .MemoryClockMHz = spreadOf(Clocked, &PowerSample::MemoryClockMHz).Mean,
                     .PeakCelsius = spreadOf(All, &PowerSample::Celsius).Most};
}

std::vector<Note> disturbancesIn(Samples All, std::string_view When) {
  std::vector<Note> Notes;
  // Card by card, since one hot card among many holds up a whole job.
  for (const auto &[Gpu, OfCard] : byCard(All))
    if (std::optional<Note> Throttled = throttlingOf(OfCard, When)) {
      Notes.push_back(std::move(*Throttled));
      break;
    }
  if (std::optional<Note> Shared = sharingOf(All, When))
    Notes.push_back(std::move(*Shared));
  return Notes;
}

RunPower readPower(const std::vector<Path> &ProcessFolders) {
  std::vector<PowerSample> All;
  RunPower Result;
  for (const Path &Folder : ProcessFolders) {
    try {
      if (std::error_code Ignored; std::filesystem::exists(Folder / PowerFile, Ignored))
        std::ranges::move(readSamples(Folder / PowerFile), std::back_inserter(All));
    } catch (const Error &Cause) {
      Result.Notes.push_back({"no-power", Cause.what()});
    }
  }
  Result.Report = summarisePower(All);
  std::ranges::move(disturbancesIn(All, "while the program ran"), std::back_inserter(Result.Notes));
  return Result;
}

} // namespace gpuopt
