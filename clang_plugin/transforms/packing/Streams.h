/// Sorts the accesses of a strip into streams: arrays that it walks one element at a time.
#pragma once

#include "clang_plugin/transforms/packing/Elements.h"
#include "clang_plugin/transforms/packing/Strip.h"

namespace gpuopt::transform::packing {

struct Stream {
  std::vector<Element> Uses; ///< All of one element.
  /// Reads of the elements just beside it, with their distance in elements.
  std::vector<std::pair<Element, int64_t>> Beside;
  bool IsLoaded = false;
  bool IsStored = false;
};

/// The accesses of a strip, which the streams point into.
std::vector<MemoryAccess> accessesOf(const KernelCode &Kernel, const Strip &Code);
/// The elements of Accesses that move on by their own size with each step of the counter.
std::vector<Element> steppingElements(const KernelCode &Kernel, const Strip &Code,
                                      const std::vector<MemoryAccess> &Accesses);

/// Those that can be loaded for Count items ahead of the strip, and stored after it. Empty if too
/// many accesses would be left narrow. Adds to Assumed, and throws Refusal if buffers may overlap.
std::vector<Stream> streamsOf(const KernelCode &Kernel, const Strip &Code,
                              const std::vector<MemoryAccess> &Accesses, int64_t Count,
                              std::vector<std::string> &Assumed);

} // namespace gpuopt::transform::packing
