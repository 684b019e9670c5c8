/// Works out what another value of a constant does to a kernel's launches.
#pragma once

#include "clang_plugin/transforms/launch/Constants.h"

namespace gpuopt::transform {

struct ConstantEffect {
  LaunchChange Change;
  /// Along each axis, whether the grid is a quotient whose divisor grows, and so whether an input
  /// that filled the old blocks may not fill the new.
  std::array<bool, 3> HasCoarserGrid{};
  bool RoundsDown = false; ///< One of those quotients drops its remainder.
};

/// Value is absent if the new text is no integer. Throws Refusal unless one change describes every
/// launch.
ConstantEffect effectOf(const KernelCode &Kernel, const OwnLaunches &Own,
                        const std::vector<ConstantDefinition> &Changed,
                        std::optional<int64_t> Value);

} // namespace gpuopt::transform
