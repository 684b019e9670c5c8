#include "analyzers/Operations.h"

namespace gpuopt {

std::optional<double> tensorPeakFor(const Counts &Operations, const Ceilings &Peaks,
                                    unsigned Capability) {
  const auto All = static_cast<double>(Operations.Tensor);
  const auto Doubles = static_cast<double>(Operations.TensorFp64);
  if (All == 0)
    return Peaks.Tensor;
  if ((Doubles > 0 && !Peaks.Fp64) || (Doubles < All && !Peaks.Tensor))
    return std::nullopt;
  // The rate goes inversely with the width of the inputs.
  const double AsHalves = All - Doubles + static_cast<double>(Operations.TensorTf32) -
                          static_cast<double>(Operations.Tensor8Bit) / 2 -
                          static_cast<double>(Operations.Tensor4Bit) * 3 / 4;
  // Only the A100 and Hopper do doubles faster on tensor cores than without.
  const double DoubleRate = Peaks.Fp64.value_or(1) * (Capability == 80 || Capability == 90 ? 2 : 1);
  return All / (AsHalves / Peaks.Tensor.value_or(1) + Doubles / DoubleRate);
}

} // namespace gpuopt
