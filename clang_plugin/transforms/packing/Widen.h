/// Writes a strip's fast path, which takes several items at once and moves each stream in one pack.
#pragma once

#include "clang_plugin/transforms/packing/Streams.h"

namespace gpuopt::transform::packing {

/// The old text stays, for the tail and for addresses that are not aligned. Count names the
/// constant that holds the number of items, which the caller declares; Items is its value.
void widenStrip(const KernelCode &Kernel, Draft &Edit, const Strip &Code,
                const std::vector<Stream> &Streams, const std::string &Count, int64_t Items);

} // namespace gpuopt::transform::packing
