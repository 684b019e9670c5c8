/// Makes one wide access of a thread's own accesses to neighbouring bytes.
#pragma once

#include "clang_plugin/transforms/packing/Elements.h"

namespace gpuopt::transform::packing {

/// Widens the copies of whole structs, and the accesses that cover 8 or 16 bytes within one block
/// of statements. Returns the names of their buffers.
std::vector<std::string> widenNeighbours(const KernelCode &Kernel, const Effects &Whole,
                                         Draft &Edit);

} // namespace gpuopt::transform::packing
