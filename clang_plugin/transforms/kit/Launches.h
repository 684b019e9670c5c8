/// Rewrites a kernel's launches, in one file, as a LaunchChange says.
#pragma once

#include "analyzers/Relaunch.h"
#include "clang_plugin/transforms/kit/Draft.h"

namespace gpuopt::transform {

/// Adds an `int` parameter after all others, whose argument at each launch is Value. Returns its
/// name, which is made of Words.
std::string newParameter(const KernelCode &Kernel, Draft &Edit, LaunchChange &Change,
                         std::string_view Words, LaunchTerm Value);

/// Instances are this file's declarations of the kernel: one, or one for each instance of its
/// template. Arguments name the offsets in Change. Throws Refusal unless every launch can follow.
void writeLaunches(const Survey &Code, const std::vector<const FunctionDecl *> &Instances,
                   const std::vector<KernelArgument> &Arguments, const LaunchChange &Change,
                   Draft &Edit);

} // namespace gpuopt::transform
