/// Sums program-counter samples by source line, and joins them to findings and to lines' costs.
#pragma once

#include "model/Analysis.h"
#include "model/Counters.h"

namespace gpuopt {

void addStalls(const std::vector<StallSamples> &Samples, KernelReport &Report);

} // namespace gpuopt
