/// Gives a replay the limits and the cache settings that the program had.
#pragma once

#include "model/Capsule.h"
#include "runtime/cuda/Driver.h"

namespace gpuopt::replay {

/// Sets them on the current context, before the capsule's module is loaded. Throws a "heap-limit"
/// Failure if the heap has to grow and cannot, since kernels would then find their mallocs refused.
void applyLimits(const LaunchSettings &Wanted);

/// These are hints, so a GPU that refuses one runs without it.
void applyCachePreferences(const LaunchSettings &Wanted, CUfunction Function);

/// Empty if there is no window, or if it lies on none of the capsule's memory.
std::optional<CUlaunchAttribute> windowAttribute(const Capsule &Saved);

} // namespace gpuopt::replay
