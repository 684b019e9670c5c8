/// Finds tests inside a loop that, once they have skipped its work, always will.
#pragma once

#include "clang_plugin/facts/FlatKernel.h"

namespace gpuopt {

/// The successor that a turn takes once the loop's counter has passed a bound, if such a turn has
/// no effect. The counter's step, where it is not a constant, is taken to be positive.
std::optional<unsigned> idleSideOf(const FlatKernel &Kernel, llvm::BranchInst &Test);

} // namespace gpuopt
