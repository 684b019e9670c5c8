/// Decides which expressions of a host function get which new values, so that its launches of one
/// kernel change as asked.
#pragma once

#include "clang_plugin/transforms/kit/launch/WrittenLaunch.h"

namespace gpuopt::transform {

/// How far back from a launch its numbers are edited, from the tidiest to the surest.
enum class Reach : uint8_t {
  Numbers, ///< The definitions of integers and dim3s that nothing else uses.
  Shapes,  ///< Only those of dim3s.
  Launch,  ///< The launch itself.
};

/// A part of the old launch, and what it becomes.
struct Setting {
  LaunchTerm Old, New;
};
/// The block comes first. Parameters that Change adds are left out.
std::vector<Setting> settingsOf(const LaunchChange &Change,
                                const std::vector<KernelArgument> &Arguments);
std::vector<ArgumentChange> addedBy(const LaunchChange &Change,
                                    const std::vector<KernelArgument> &Arguments);

struct LaunchPlan {
  std::map<Home, Formula> Values;
  std::vector<std::vector<Formula>> AddedArguments; ///< For each launch.
  std::set<const VarDecl *> Private;                ///< Only these launches use them.
};

/// Launches are all those of the kernel in one function. Throws Refusal if Back cannot do it.
LaunchPlan planLaunches(const std::vector<WrittenLaunch> &Launches, const LaunchChange &Change,
                        Reach Back);

} // namespace gpuopt::transform
