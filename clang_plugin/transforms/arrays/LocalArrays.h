/// Finds what keeps a thread's arrays out of registers, and unrolls the loops that do.
#pragma once

#include "clang_plugin/transforms/kit/Draft.h"
#include "clang_plugin/transforms/kit/Effects.h"
#include "clang_plugin/transforms/kit/Loops.h"

namespace gpuopt::transform {

/// One with an index that the compiler will not turn into a constant.
struct LocalArray {
  const VarDecl *Variable = nullptr;
  bool ByData = false; ///< An index depends on more than the counters of loops.
  /// Those that the compiler leaves rolled, each with an access that its counter steers.
  std::vector<std::pair<CountedLoop, MemoryAccess>> Loops;
};

/// Those that the lead points at, or all without one.
std::vector<LocalArray> indexedArraysOf(const KernelCode &Kernel);

/// True if unrolling the loops round it would not make Index a constant.
bool isSteeredByData(const KernelCode &Kernel, const Expr &Index);

/// A loop with a run-time bound gets the array's size as its bound, and leaves early. Returns
/// whether there was one.
bool unrollLoopsOver(const KernelCode &Kernel, const std::vector<LocalArray> &Arrays, Draft &Edit);

} // namespace gpuopt::transform
