/// Addresses in a loop whose pointers were moved before it, as by `row += i * width`.
#pragma once

#include "clang_plugin/transforms/kit/Effects.h"

namespace gpuopt::transform::serial {

/// Gives each access `p[i]` that lacks an offset one that counts from a symbol for p, if p stays
/// put in Loop. Such an offset means nothing outside the loop.
void anchorMovedPointers(const KernelCode &Kernel, const Stmt &Loop,
                         std::vector<MemoryAccess> &Accesses);

} // namespace gpuopt::transform::serial
