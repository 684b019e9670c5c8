/// Where the host's code shows that two of a kernel's pointers are one buffer.
#pragma once

#include "clang_plugin/transforms/kit/KernelCode.h"

namespace gpuopt::transform {

/// The line of a launch in the kernel's file, or of a call that leads to one, that passes one
/// buffer for both parameters. No edit may then assume that they never overlap. Absent if either is
/// null or no parameter of the kernel.
std::optional<unsigned> lineThatAliases(const KernelCode &Kernel, const VarDecl *First,
                                        const VarDecl *Second);

} // namespace gpuopt::transform
