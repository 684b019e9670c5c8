/// Decides which of a kernel's statements merged blocks or threads can share.
#pragma once

#include "clang_plugin/transforms/merging/Steps.h"

namespace gpuopt::transform::merging {

struct Plan {
  /// Each is treated as it says, and so are the parts of those that are opened.
  std::vector<Step> Steps;
  /// Those of which each item needs its own: variables, parameters and shared arrays.
  Variables Varying;
};

/// Index is the register that tells the items apart. Throws Refusal if they cannot go through the
/// kernel's barriers together.
Plan planInterleaving(const KernelCode &Kernel, Builtin Index);

} // namespace gpuopt::transform::merging
