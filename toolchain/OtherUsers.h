/// Finds the sources that an edit of a kernel must hold for, besides the one that it was read from.
#pragma once

#include "toolchain/Compilations.h"

namespace gpuopt {

/// Those that name the kernel, themselves or in a header of the project's. It searches text and
/// takes every #include to be compiled, so it may give too many.
std::vector<ScanRequest> otherUsersOf(const KernelSource &Kernel, const Path &Source,
                                      const Compilations &Builds);

} // namespace gpuopt
