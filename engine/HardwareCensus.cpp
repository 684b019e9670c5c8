#include "engine/HardwareCensus.h"

#include "analyzers/WarpModel.h"

namespace gpuopt {

static uint64_t operations(std::optional<double> Add, std::optional<double> Multiply,
                           std::optional<double> Fused) {
  return static_cast<uint64_t>(Add.value_or(0) + Multiply.value_or(0) + 2 * Fused.value_or(0));
}

std::optional<Census> censusFromHardware(const HardwareCounters &Read) {
  if (!Read.Ffma || !Read.L1Bytes || !Read.L2Bytes || !Read.DramBytes)
    return std::nullopt;
  // A half-precision instruction works on a pair of values.
  const Counts Operations{.Fp16 = 2 * operations(Read.Hadd, Read.Hmul, Read.Hfma),
                          .Fp32 = operations(Read.Fadd, Read.Fmul, Read.Ffma),
                          .Fp64 = operations(Read.Dadd, Read.Dmul, Read.Dfma),
                          .Tensor = static_cast<uint64_t>(Read.TensorOperations.value_or(0)),
                          .Int = static_cast<uint64_t>(Read.Integer.value_or(0)),
                          .GlobalSectors =
                              Read.LoadSectors.value_or(0) + Read.StoreSectors.value_or(0),
                          .SharedWavefronts = Read.SharedWavefronts.value_or(0),
                          .From = Basis::Hardware,
                          .TensorFp64 = static_cast<uint64_t>(Read.TensorFp64.value_or(0)),
                          .TensorTf32 = static_cast<uint64_t>(Read.TensorTf32.value_or(0)),
                          .Tensor8Bit = static_cast<uint64_t>(Read.Tensor8Bit.value_or(0)),
                          .Tensor4Bit = static_cast<uint64_t>(Read.Tensor4Bit.value_or(0))};
  return Census{.Operations = Operations,
                .Instructions = Read.WarpInstructions.value_or(0),
                .L1Wavefronts = *Read.L1Bytes / LineBytes + Operations.SharedWavefronts,
                .L2Bytes = *Read.L2Bytes,
                .FootprintBytes = *Read.DramBytes};
}

} // namespace gpuopt
