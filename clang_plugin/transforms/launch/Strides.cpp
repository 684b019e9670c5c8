#include "clang_plugin/transforms/launch/Strides.h"

#include <cmath>

namespace gpuopt::transform {

/// Lanes this far apart each take a sector of their own.
constexpr int64_t SectorWide = 32;
/// Stands in for the length of each loop round an access.
constexpr double TypicalTurns = 16;

double scatterOf(const ThreadUse &Threads,
                 llvm::function_ref<std::optional<Polynomial>(const Polynomial &)> StrideOf) {
  double Sum = 0;
  for (const MemoryAccess &Each : Threads.Done.Accesses) {
    const std::optional<Polynomial> Stride =
        Each.At.In == MemorySpace::Global && Each.At.OffsetBytes ? StrideOf(*Each.At.OffsetBytes)
                                                                 : std::nullopt;
    if (Stride && std::abs(Stride->constant().value_or(SectorWide)) >= SectorWide)
      Sum += std::pow(TypicalTurns,
                      Threads.Kernel.loopsAround(Each.Via ? *Each.Via : *Each.Node).size());
  }
  return Sum;
}

double gainFromScatter(double Before, double After) {
  return After < Before ? std::clamp(4 * (1 - After / Before), 1.2, 4.0) : 1.05;
}

} // namespace gpuopt::transform
