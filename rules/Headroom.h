/// How far a measured kernel is from its roofs, for the rules that ask for it to be restructured.
#pragma once

#include "rules/KernelView.h"

namespace gpuopt {

struct Headroom {
  bool Waits = false;          ///< It is near no roof.
  bool IsAtARoof = false;      ///< Of any kind.
  bool IsAtMemoryRoof = false; ///< Then fewer instructions would gain nothing.
  bool IsAtCacheRoof = false;  ///< Of L1 or L2, which reuse in registers lowers.
  double Warps = 0;            ///< In the launch.
  double Waves = 0;            ///< Its threads, over those that the card holds at once.
  double InstructionsPerWarp = 0;
};

/// Absent if the kernel was not counted, or is so short that its launch is most of its time.
std::optional<Headroom> headroomOf(const KernelView &Kernel);

/// The loads from global memory that move on in each turn of their loop, the busiest first.
std::vector<const Access *> streamedLoadsOf(const KernelView &Kernel);

} // namespace gpuopt
