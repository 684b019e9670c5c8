/// Writes out, in a kernel's own text, the helpers and macros that only stand for its indices.
#pragma once

#include "clang_plugin/transforms/kit/Draft.h"

namespace gpuopt::transform {

/// Offers one edit or none. It changes no code and no line's number, and lets other transforms
/// reach the built-in variables without touching what other kernels use.
void writeIndicesOut(const KernelCode &Kernel, Offers &Out);

} // namespace gpuopt::transform
