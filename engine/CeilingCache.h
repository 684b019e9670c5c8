/// Measures a card's ceilings once for each card, driver and release of gpuopt.
#pragma once

#include "engine/Replayer.h"

namespace gpuopt {

/// The cache is under $XDG_CACHE_HOME/gpuopt or ~/.cache/gpuopt. Throws ReplayFailure.
Ceilings ceilingsOf(const Device &Gpu, Replayer &Worker);

} // namespace gpuopt
