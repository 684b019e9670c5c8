/// The program as a whole: where its time on the GPU went, and how its ranks compare.
#pragma once

#include "model/Tuned.h"

#include <optional>
#include <vector>

namespace gpuopt {

/// The copies of one direction, apart for pageable and other host memory.
struct CopyTotal {
  std::string Direction; ///< "to-device", "to-host", "on-device", "to-peer" or "other".
  bool Pageable = false;
  uint64_t Count = 0;
  uint64_t Bytes = 0;
  double TotalUs = 0;

  void fields(auto &F) {
    F("direction", Direction)("pageable", Pageable)("count", Count)("bytes", Bytes);
    F("total_us", TotalUs);
  }
};

/// Parts of the span that add up to 1. Time in which a kernel and a copy both ran is the kernel's.
struct TimeShares {
  double Kernels = 0;
  double Copies = 0;
  double Gaps = 0;

  void fields(auto &F) { F("kernels", Kernels)("copies", Copies)("gaps", Gaps); }
};

/// Something outside the kernels that is worth changing.
struct ProgramAdvice {
  std::string Code;
  std::string Message;
  std::string Advice;
  double Share = 0; ///< Of the span that it concerns, and so the most that it can save.

  void fields(auto &F) { F("code", Code)("message", Message)("advice", Advice)("share", Share); }
};

/// One process of several.
struct RankReport {
  std::optional<unsigned> Rank; ///< Absent outside Slurm and MPI.
  std::string Host;
  std::string Gpu; ///< Its UUID.
  uint64_t Launches = 0;
  double KernelUs = 0;
  double CopyUs = 0;
  std::optional<double> SpanUs;

  void fields(auto &F) {
    F("rank", Rank)("host", Host)("gpu", Gpu)("launches", Launches)("kernel_us", KernelUs);
    F("copy_us", CopyUs)("span_us", SpanUs);
  }
};

/// What NVML said of the cards while the program ran.
struct PowerReport {
  uint64_t Samples = 0;
  std::optional<double> MeanWatts, PeakWatts, LimitWatts, Joules;
  std::optional<double> MeanClockMHz, LowestClockMHz, MemoryClockMHz, PeakCelsius;

  void fields(auto &F) {
    F("samples", Samples)("mean_w", MeanWatts)("peak_w", PeakWatts)("limit_w", LimitWatts);
    F("energy_j", Joules)("mean_sm_clock_mhz", MeanClockMHz);
    F("lowest_sm_clock_mhz", LowestClockMHz)("memory_clock_mhz", MemoryClockMHz);
    F("peak_temperature_c", PeakCelsius);
  }
};

/// Times are summed over the processes.
struct ProgramReport {
  std::vector<std::string> Command;
  double KernelUs = 0;
  double CopyUs = 0;
  std::optional<double> SpanUs;  ///< From the first kernel or copy to the last.
  std::optional<double> Speedup; ///< Of KernelUs, with each kernel's best timed fixes.
  std::optional<TimeShares> Shares;
  std::vector<CopyTotal> Copies;
  std::vector<ProgramAdvice> Advice; ///< The largest share first.
  std::vector<RankReport> Ranks;     ///< Empty for a single process.
  std::optional<double> Imbalance;   ///< The largest KernelUs of a rank, over their mean.
  std::optional<PowerReport> Power;
  std::optional<Tuned> Tuning;
  std::optional<double> AnalysedShare; ///< Of KernelUs, in kernels that were read and replayed.
  std::optional<double> StartUpUs;     ///< The part of the gaps that does not recur.

  void fields(auto &F) {
    F("command", Command)("kernel_us", KernelUs)("copy_us", CopyUs)("span_us", SpanUs);
    F("speedup", Speedup)("shares", Shares)("copies", Copies)("advice", Advice)("ranks", Ranks);
    F("imbalance", Imbalance)("power", Power)("tuned", Tuning);
    F("analysed_share", AnalysedShare)("start_up_us", StartUpUs);
  }
};

} // namespace gpuopt
