#include "analyzers/Occupancy.h"

#include <algorithm>

namespace gpuopt {

// The allocation units are those of cuda_occupancy.h.
constexpr unsigned RegisterUnit = 8;
/// Each of a multiprocessor's four schedulers has its own quarter of the registers.
constexpr unsigned Partitions = 4;
constexpr unsigned MostRegisters = 255;

static unsigned divideUp(uint64_t Count, unsigned By) { return (Count + By - 1) / By; }

Occupancy occupancyOf(const Device &Gpu, const Resources &Uses, const LaunchShape &Launch) {
  using Limit = Occupancy::Limit;
  const unsigned BlockWarps = std::max(divideUp(volume(Launch.Block), WarpSize), 1U);
  const unsigned MostWarps = std::max(Gpu.ThreadsPerMultiprocessor / WarpSize, 1U);
  const unsigned WarpRegisters =
      std::max(divideUp(Uses.Registers, RegisterUnit), 1U) * RegisterUnit * WarpSize;
  const unsigned SharedUnitBytes = Gpu.Capability / 10 == 7 ? 256 : 128;
  const unsigned SharedBytes =
      divideUp(uint64_t{Uses.StaticSharedBytes} + Launch.DynamicSharedBytes +
                   Gpu.ReservedSharedBytesPerBlock,
               SharedUnitBytes) *
      SharedUnitBytes;
  const auto [Blocks, Cause] =
      std::min({std::pair{MostWarps / BlockWarps, Limit::Warps},
                std::pair{Gpu.BlocksPerMultiprocessor, Limit::Blocks},
                std::pair{Gpu.RegistersPerMultiprocessor / Partitions / WarpRegisters * Partitions /
                              BlockWarps,
                          Limit::Registers},
                std::pair{Gpu.SharedBytesPerMultiprocessor / std::max(SharedBytes, 1U),
                          Limit::SharedMemory}});
  return {Blocks, Blocks * BlockWarps, static_cast<double>(Blocks * BlockWarps) / MostWarps, Cause};
}

unsigned registerLimit(const Device &Gpu, unsigned ThreadsPerBlock, unsigned Blocks) {
  const unsigned Warps =
      std::max(divideUp(divideUp(ThreadsPerBlock, WarpSize) * Blocks, Partitions), 1U);
  return std::min(Gpu.RegistersPerMultiprocessor / Partitions / Warps / WarpSize / RegisterUnit *
                      RegisterUnit,
                  MostRegisters);
}

} // namespace gpuopt
