/// Fills the memory round the buffers with a pattern, and finds where a kernel has written there.
#pragma once

#include "runtime/replay/CapsulePlan.h"
#include "runtime/replay/Tools.h"

namespace gpuopt::replay {

/// Not a number in any floating type, and huge in all. A maximum would pass over the first.
constexpr std::array<uint32_t, 2> HostilePatterns{0xffff'ffff, 0x7b7b'7b7b};

class Guards {
public:
  struct Zone {
    Gap Place;
    bool Hostile = false; ///< Reading it spoils a result. Otherwise it is harmless as an index.
    bool IsTail = false;  ///< It is what was cut off a buffer.
  };

  explicit Guards(Tools &Shared) : Shared(Shared) {}

  void add(const Zone &Another) { Zones.push_back(Another); }
  const std::vector<Zone> &zones() const { return Zones; }

  /// Chooses one of two patterns for the next fill.
  void setRound(unsigned Next) { Round = Next; }
  void fill() const;
  /// One for each zone, with its changed words as Wrong.
  std::vector<kernels::Comparison> inspect();

private:
  uint32_t patternOf(const Zone &Each) const;

  Tools &Shared;
  std::vector<Zone> Zones;
  std::optional<Tallies<kernels::Comparison>> Results;
  unsigned Round = 0;
};

} // namespace gpuopt::replay
