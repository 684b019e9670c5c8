/// Tells the math library's costly functions from the rest.
#pragma once

#include "clang_plugin/transforms/kit/KernelCode.h"

namespace gpuopt::transform::serial {

/// True for a function of the math library that takes only numbers.
bool isMathCall(const KernelCode &Kernel, const Stmt &Node);
/// For one that takes tens of instructions, its name without a suffix for the type. Else empty.
/// These have branches in them, which keeps the compiler from moving them out of a loop.
std::string costlyFunctionOf(const KernelCode &Kernel, const Stmt &Node);
/// True if the compiler knows all its arguments.
bool isOfConstants(const KernelCode &Kernel, const CallExpr &Call);
/// True if computing this one node where the code did not could read memory or divide by zero.
bool isRisky(const KernelCode &Kernel, const Stmt &Node);

} // namespace gpuopt::transform::serial
