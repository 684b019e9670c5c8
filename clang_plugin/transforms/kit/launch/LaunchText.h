/// Turns the plan for one host function's launches into text.
#pragma once

#include "clang_plugin/transforms/kit/launch/LaunchPlan.h"

namespace gpuopt::transform {

struct LaunchText {
  std::map<Span, std::string> Changes;
  bool NeedsAlgorithm = false; ///< For std::min or std::max.

  bool operator==(const LaunchText &) const = default;
};

/// Throws Refusal if Back cannot do it.
LaunchText rewriteLaunches(const LaunchingFunction &Where,
                           const std::vector<KernelArgument> &Arguments, const LaunchChange &Change,
                           Reach Back);

} // namespace gpuopt::transform
