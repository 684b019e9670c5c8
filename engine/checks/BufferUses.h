/// Tells the replay worker what the facts know of a kernel's buffers and sums.
#pragma once

#include "model/Evidence.h"
#include "model/Replay.h"

namespace gpuopt {

void describeOutputs(const Facts &Known, const Evidence &Measured, LoadRequest &Into);

} // namespace gpuopt
