/// Bounds the values of the facts' expressions.
#pragma once

#include "model/Facts.h"

namespace gpuopt {

/// How far apart two values of Id can lie, whatever the data. Absent if the code sets no bound, as
/// a clamp, a mask, a remainder or a narrow type would. A buffer's start counts as zero.
std::optional<double> spanOf(const Facts &Kernel, ExprId Id);

} // namespace gpuopt
