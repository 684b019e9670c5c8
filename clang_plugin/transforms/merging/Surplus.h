/// A merged launch is rounded up, so it may have items that the old one had not.
#pragma once

#include "clang_plugin/transforms/kit/Polynomial.h"

namespace gpuopt::transform::merging {

/// Value less `blockIdx * blockDim + threadIdx` along Axis, if nothing else in it depends on those
/// indices. It may spell blockDim as the number that every launch gives it.
std::optional<Polynomial> beyondThreadNumber(const KernelCode &Kernel, const Polynomial &Value,
                                             unsigned Axis);

/// True if each launch covers the bound of the kernel's first guard along Axis, so that threads of
/// further blocks would do nothing.
bool guardStopsSurplus(const KernelCode &Kernel, unsigned Axis);

} // namespace gpuopt::transform::merging
