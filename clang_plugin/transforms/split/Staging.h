/// The start of a kernel that only fills shared memory, in the same way for any size of block.
#pragma once

#include "clang_plugin/transforms/kit/Effects.h"

namespace gpuopt::transform {

/// The statements of the kernel's body that follow such a start and its barrier, or all of them if
/// it has none. The start holds for teams as it is written.
llvm::ArrayRef<Stmt *> workOf(const KernelCode &Kernel);

/// True if the threads work together in those statements. Reading what was staged is not that.
bool cooperatesInWork(const KernelCode &Kernel);

} // namespace gpuopt::transform
