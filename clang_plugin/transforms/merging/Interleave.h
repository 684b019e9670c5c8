/// Rewrites a kernel so that each block or thread takes the statements of several in turn.
#pragma once

#include "clang_plugin/transforms/merging/Plan.h"

namespace gpuopt::transform::merging {

/// What the items came to share.
struct Savings {
  unsigned Preloads = 0;    ///< Loads that all items issue before the first is waited for.
  unsigned SharedLoads = 0; ///< Loads that are issued once for all.
  unsigned Atomics = 0;
  unsigned Barriers = 0;
  unsigned Loops = 0;

  bool any() const { return Preloads + SharedLoads + Atomics + Barriers + Loops > 0; }
  /// As "so that their loads overlap".
  std::string description() const;
};

/// Replaces the kernel's body, and divides its launch by Factor along Index. Throws Refusal if a
/// variable cannot be given to each item.
Savings interleave(const KernelCode &Kernel, Draft &Edit, const Plan &Planned, Builtin Index,
                   unsigned Factor);

} // namespace gpuopt::transform::merging
