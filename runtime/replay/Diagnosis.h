/// Puts a wrong output into words, with its likely cause.
#pragma once

#include "runtime/replay/Verdict.h"

namespace gpuopt::replay {

/// The bits at one place of a region.
struct Element {
  uint64_t Offset = 0;
  uint64_t AtStart = 0, Expected = 0, Found = 0;
};

struct Symptoms {
  uint64_t Bytes = 0; ///< Of the region.
  uint64_t Differing = 0;
  Element First;
  double MaxError = 0;
  bool IsOutput = true;
  bool IsExact = false; ///< No difference was allowed.
  bool Varies = false;  ///< Two runs of the changed kernel do not agree.
};

Mismatch mismatchOf(const Region &Memory, const OutputProfile &Output, const Symptoms &Seen,
                    const LoadRequest &Load);

/// For writes beside a region, whose length is taken to be Bytes. First counts from the region's
/// start, and Differing is in words of 4 bytes.
Mismatch strayWriteOf(const Region &Memory, const BufferUse &Use, uint64_t Bytes, int64_t First,
                      uint64_t Differing, const LoadRequest &Load);

} // namespace gpuopt::replay
