/// What was measured of one launch of one kernel.
#pragma once

#include "model/Analysis.h"
#include "model/Capsule.h"
#include "model/Counters.h"
#include "model/Facts.h"

namespace gpuopt {

/// Of one warp-wide access: sectors in global memory, wavefronts in shared memory.
struct AccessCost {
  double Actual = 0;
  double Ideal = 0; ///< What its bytes need.

  void fields(auto &F) { F("actual", Actual)("ideal", Ideal); }
};

/// Means over the executions of one site's accesses.
struct AccessCounts {
  Space In = Space::Global;
  double Warps = 0; ///< How often a warp makes it, in the whole launch.
  double Bytes = 0; ///< A lane's, after the compiler has merged what it can.
  double Lanes = 0;
  AccessCost Cost;
  double Wavefronts = 0; ///< Passes through the L1 cache.
  double Collisions = 1; ///< The most lanes on one address.
  double Variety = 0;    ///< Of an atomic: the distinct addresses traced, over all that were.
  uint64_t Lowest = 0;   ///< The first byte traced. A shared address counts from the block's start.
  uint64_t Highest = 0;  ///< Just past the last.

  void fields(auto &F) {
    F("space", In)("warps", Warps)("bytes", Bytes)("lanes", Lanes)("cost", Cost);
    F("wavefronts", Wavefronts)("collisions", Collisions)("variety", Variety);
    F("lowest", Lowest)("highest", Highest);
  }
};

struct SiteCounts {
  SiteId Id = 0;
  double Instructions = 0;     ///< Executed by warps, in the whole launch.
  double LaneInstructions = 0; ///< The same, times the lanes that were active.
  std::optional<AccessCounts> Memory;

  void fields(auto &F) {
    F("id", Id)("instructions", Instructions)("lane_instructions", LaneInstructions);
    F("memory", Memory);
  }
};

/// The whole launch, from the counted twin.
struct Census {
  Counts Operations;
  double Instructions = 0;
  double LaneInstructions = 0;

  double LocalBytes = 0;
  double L1Wavefronts = 0;
  double L2Bytes = 0;            ///< What each block reads, once, and all that is written.
  double FootprintBytes = 0;     ///< The sectors read and the sectors written, each once.
  std::vector<SiteCounts> Sites; ///< By Id. A site that never ran is left out.

  void fields(auto &F) {
    F("operations", Operations)("instructions", Instructions);
    F("lane_instructions", LaneInstructions)("local_bytes", LocalBytes);
    F("l1_wavefronts", L1Wavefronts)("l2_bytes", L2Bytes)("footprint_bytes", FootprintBytes);
    F("sites", Sites);
  }
};

struct Evidence {
  Device Gpu;
  Ceilings Peaks;
  Capsule Input; ///< Addresses and sizes only: the data stays in the capsule's folder.
  Resources Uses;
  double TimeUs = 0;
  std::optional<Census> Counted;
  std::optional<HardwareCounters> Hardware;

  void fields(auto &F) {
    F("device", Gpu)("ceilings", Peaks)("input", Input)("resources", Uses)("time_us", TimeUs);
    F("counted", Counted)("hardware", Hardware);
  }
};

/// What the rules judged a kernel on, as --keep stores it.
struct Dossier {
  Facts Known;
  Evidence Measured;

  void fields(auto &F) { F("facts", Known)("evidence", Measured); }
};

} // namespace gpuopt
