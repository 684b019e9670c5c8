/// What NVML says of a card from moment to moment, and what that means for the times taken on it.
#pragma once

#include "model/Program.h"
#include "support/Files.h"

#include <span>

namespace gpuopt {

/// In a process folder. Each line is a PowerSample as JSON.
constexpr const char *PowerFile = "power.log";

/// A value that the card does not give is absent.
struct PowerSample {
  uint64_t TimeNs = 0; ///< Since the Unix epoch.
  std::string Gpu;     ///< The UUID of the whole card, also for a MIG instance.
  std::optional<double> Watts, LimitWatts;
  std::optional<double> Joules; ///< Since the driver was loaded.
  std::optional<double> ClockMHz, TopClockMHz, MemoryClockMHz, Celsius;
  std::optional<uint64_t> ClockReasons; ///< NVML's nvmlClocksEventReason bits.
  /// Those with a CUDA context, but for the one whose work is being timed.
  std::optional<unsigned> OtherProcesses;

  void fields(auto &F) {
    F("time_ns", TimeNs)("gpu", Gpu)("w", Watts)("limit_w", LimitWatts)("j", Joules);
    F("sm_mhz", ClockMHz)("top_sm_mhz", TopClockMHz)("memory_mhz", MemoryClockMHz)("c", Celsius);
    F("reasons", ClockReasons)("others", OtherProcesses);
  }
};

/// Watts, clocks and temperature are those of one card. Joules are summed over the cards.
/// Absent without samples.
std::optional<PowerReport> summarisePower(std::span<const PowerSample> Samples);

/// Notes with the codes "throttled" and "shared-gpu". When is as "while the program ran".
std::vector<Note> disturbancesIn(std::span<const PowerSample> Samples, std::string_view When);

struct RunPower {
  std::optional<PowerReport> Report;
  std::vector<Note> Notes;
};

/// Reads the samples of a run's process folders. A damaged file costs only itself, with a note.
RunPower readPower(const std::vector<Path> &ProcessFolders);

} // namespace gpuopt
