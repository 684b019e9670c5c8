/// Reads and writes a kernel's __launch_bounds__.
#pragma once

#include "clang_plugin/transforms/kit/Draft.h"

namespace gpuopt::transform {

struct DeclaredBounds {
  unsigned MostThreads = 0;
  unsigned LeastBlocks = 0; ///< Zero if none is given.
};

std::optional<DeclaredBounds> boundsOf(const KernelCode &Kernel);

/// An empty Threads keeps the present text. A LeastBlocks of zero is left out. Returns the bounds
/// as they are now written.
std::string writeBounds(const KernelCode &Kernel, Draft &Edit, const std::string &Threads,
                        unsigned LeastBlocks);

} // namespace gpuopt::transform
