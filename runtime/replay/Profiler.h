/// What hardware counters and PC sampling share.
#pragma once

#include "runtime/cuda/Cupti.h"
#include "runtime/replay/Watchdog.h"

namespace gpuopt::replay {

/// Runs Work, which calls CUPTI and launches a kernel of KernelUs a few times, within a deadline.
/// Throws CUPTI's errors as "no-counter-permission" or "no-counters" Failures.
void withCupti(double KernelUs, const std::function<void()> &Work);

} // namespace gpuopt::replay
