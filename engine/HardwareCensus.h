/// Stands in for the counted twin of a kernel that has none, such as a library's.
#pragma once

#include "model/Evidence.h"

namespace gpuopt {

/// Empty unless the counters include the operations.
std::optional<Census> censusFromHardware(const HardwareCounters &Read);

} // namespace gpuopt
