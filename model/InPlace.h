/// What the recorder measures of a kernel inside the program, in case it cannot be replayed.
#pragma once

#include "model/Counters.h"
#include "support/Files.h"

#include <vector>

namespace gpuopt {

/// How often a warp was found waiting at one instruction for one reason.
struct InstructionSamples {
  std::string Function;
  uint64_t Offset = 0;
  std::string Reason; ///< As in StallSamples.
  uint64_t Samples = 0;

  void fields(auto &F) {
    F("function", Function)("offset", Offset)("reason", Reason)("samples", Samples);
  }
};

struct InPlaceMeasurement {
  LaunchShape Launch;
  std::optional<double> TimeUs; ///< Of the launch that Counters are of.
  std::optional<HardwareCounters> Counters;
  std::vector<InstructionSamples> Samples;
  std::string Obstacle; ///< Why something is missing.

  void fields(auto &F) {
    F("launch", Launch)("time_us", TimeUs)("counters", Counters)("samples", Samples);
    F("obstacle", Obstacle);
  }
};

/// In a process's folder, beside its modules.
constexpr const char *InPlaceFolder = "measured";

inline std::string inPlaceFileName(const std::string &ModuleHash, const std::string &Symbol) {
  return hashOf(ModuleHash + Symbol) + ".json";
}

} // namespace gpuopt
