#include "runtime/replay/Guards.h"

namespace gpuopt::replay {

uint32_t Guards::patternOf(const Zone &Each) const {
  // Each buffer has its own, or a stray copy from one zone to another would not show. Zeros would
  // hide a stray write of zero, and a kernel that scales them in place.
  const auto Own = static_cast<uint32_t>(Each.Place.Neighbour);
  return Each.Hostile ? HostilePatterns[Round % 2] - (Own % 64) : 1 + ((Own + (Round % 2)) % 8);
}

void Guards::fill() const {
  for (const Zone &Each : Zones)
    Shared.fillGuard(Each.Place.Range.Address, Each.Place.Range.Bytes, patternOf(Each));
}

std::vector<kernels::Comparison> Guards::inspect() {
  if (!Results)
    Results.emplace(Zones.size());
  for (size_t I = 0; I < Zones.size(); ++I) {
    const AddressRange &Range = Zones[I].Place.Range;
    Shared.inspectGuard(Range.Address, Range.Bytes, patternOf(Zones[I]), Results->at(I));
  }
  return Results->collect();
}

} // namespace gpuopt::replay
