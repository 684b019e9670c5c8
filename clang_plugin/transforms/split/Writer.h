/// Writes the edit that a plan describes.
#pragma once

#include "clang_plugin/transforms/split/Plan.h"
#include "clang_plugin/transforms/split/Team.h"

namespace gpuopt::transform {

void writeSplit(const KernelCode &Kernel, const SplitPlan &Plan, const TeamShape &Shape,
                Draft &Edit);

} // namespace gpuopt::transform
