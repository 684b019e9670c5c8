#include "runtime/replay/Guards.h"

namespace gpuopt::replay {

uint32_t Guards::patternOf(const Zone &Each) const {
  // Zeros would hide a stray write of zero, and a kernel that scales them in place.
  constexpr std::array<uint32_t, 2> HarmlessPatterns{1, 2};
  return (Each.Hostile ? HostilePatterns : HarmlessPatterns)[Round % 2];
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
