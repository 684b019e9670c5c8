/// Counts each instruction's sectors and wavefronts, with CUPTI's SASS metrics. It needs no source.
#pragma once

#include "model/LineTraffic.h"
#include "runtime/replay/Replay.h"

namespace gpuopt::replay {

/// Twin is a named kernel in a cubin. It is launched once, on the restored input.
std::vector<LineTraffic> countTraffic(const Gpu &Card, Replay &Loaded, const TwinImage &Twin);

} // namespace gpuopt::replay
