/// Judges how well a choice of fastest index suits a kernel's accesses.
#pragma once

#include "clang_plugin/transforms/launch/ThreadUse.h"

namespace gpuopt::transform {

/// Counts the accesses to global memory that neighbouring lanes would scatter, each as often as its
/// loops suggest. StrideOf gives the bytes by which an offset changes from one lane to the next.
double scatterOf(const ThreadUse &Threads,
                 llvm::function_ref<std::optional<Polynomial>(const Polynomial &)> StrideOf);

/// What is likely gained by going from one such count to another.
double gainFromScatter(double Before, double After);

} // namespace gpuopt::transform
