/// Finds the allocations that pointers lead to. Any aligned word that lies in one counts as a
/// pointer.
#pragma once

#include "runtime/record/MemoryTable.h"

#include <optional>

namespace gpuopt::record {

class Reach {
public:
  /// Known is in the order of its addresses. Mappings that touch are one array if together they
  /// have at most PoolBytes. Otherwise they are a pool, and a pointer reaches that far into it.
  explicit Reach(std::vector<Allocation> Known, uint64_t PoolBytes = UINT64_MAX);

  void scan(std::string_view Bytes);

  /// False if Pointer is in no known allocation.
  bool follow(uint64_t Pointer);

  /// Adds an allocation that was not known, as reached.
  void add(const Allocation &Found);

  /// Those reached so far, in the order of their discovery. Scanning appends to them.
  const std::vector<Allocation> &reached() const { return Reached; }

  /// Whether a pointer led into a pool, of which a part is left out.
  bool hasCutPool() const { return HasCutPool; }

private:
  struct Band {
    uint64_t Address = 0;
    uint64_t Bytes = 0;

    bool contains(uint64_t Word) const { return Word - Address < Bytes; }
  };

  void findBands();
  void mark(size_t Index);

  /// They cover all of Known, and so let two comparisons reject nearly every word of a buffer.
  std::array<Band, 2> Bands;
  std::vector<Allocation> Known;
  uint64_t PoolBytes;
  bool HasCutPool = false;
  enum class State : uint8_t { Unseen, Reached, PointedAt };
  std::vector<State> States;
  std::vector<Allocation> Reached;
};

/// A caching allocator carves arrays out of large allocations. Each that has over four times
/// PoolBytes, and into whose middle one of Arguments points, becomes pieces that join.
std::vector<Allocation> withPoolsSplit(const std::vector<Allocation> &Known,
                                       std::span<const uint8_t> Arguments, uint64_t PoolBytes);

} // namespace gpuopt::record
