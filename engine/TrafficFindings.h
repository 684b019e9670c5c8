/// Findings for a kernel whose source cannot be read, from the hardware's counts by line.
#pragma once

#include "model/Analysis.h"
#include "model/LineTraffic.h"

namespace gpuopt {

/// Adds each line's traffic, and a finding for each that wastes much of the kernel's. Call it after
/// the stalls have been added.
void addTraffic(const std::vector<LineTraffic> &Lines, KernelReport &Report);

} // namespace gpuopt
