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

/// For an edit that takes more registers. A launch with a larger block than the replayed one, as of
/// another instance of a template, could then fail, so this adds bounds that rule that out.
void keepLaunchable(const KernelCode &Kernel, Draft &Edit);

} // namespace gpuopt::transform
