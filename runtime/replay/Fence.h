/// Copies a kernel's buffers to the edge of unmapped memory, so that a stray access faults.
#pragma once

#include "runtime/replay/AddressSpace.h"

namespace gpuopt::replay {

class Fence {
public:
  enum class Side : uint8_t { Start, End };

  /// Makes room for the allocations that the arguments point into, each up to one of Ends.
  Fence(const Gpu &Card, const Capsule &Saved, const std::vector<uint64_t> &Ends);

  /// Copies them as they stand, with that side at the edge. Returns Twin, pointed at the copies.
  TwinImage enclose(TwinImage Twin, Side Edge) const;

private:
  struct Plot {
    Plot(const Gpu &Card, const Region &Memory, uint64_t Bytes, uint64_t PageBytes);

    const Region &Memory;
    uint64_t Bytes, MappedBytes;
    Reservation Space;
    Mapping Pages;
  };

  const Capsule &Saved;
  std::list<Plot> Plots;
};

} // namespace gpuopt::replay
