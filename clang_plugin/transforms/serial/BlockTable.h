/// Computes once in each block the costly values that are the same in all its threads.
#pragma once

#include "clang_plugin/transforms/kit/Draft.h"

namespace gpuopt::transform::serial {

/// Offers a table in shared memory for the calls that depend only on arguments, the block's index
/// and the counters of loops that all threads run alike.
void offerBlockTable(const KernelCode &Kernel, Offers &Out);

} // namespace gpuopt::transform::serial
