/// Models the gain of a fix that no twin can make, from the work that it would remove.
#pragma once

#include "model/Evidence.h"

namespace gpuopt {

/// What one launch would no longer do, or one warp if the kernel was not counted.
struct RemovedCost {
  double Instructions = 0;
  double L1Wavefronts = 0;
  double L2Bytes = 0;
  std::string Assumes;
};

/// At least 1, and never faster than the roofs allow for the work that is left. Absent without
/// counts or ceilings.
std::optional<Speedup> modelledGain(const Evidence &Measured, const RemovedCost &Removed);

} // namespace gpuopt
