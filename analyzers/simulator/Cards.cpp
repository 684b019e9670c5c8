#include "analyzers/simulator/Cards.h"

#include "analyzers/WarpModel.h"
#include "analyzers/simulator/Machine.h"

#include <cctype>

namespace gpuopt::sim {

/// Nominal figures, with boost clocks. Only the cards marked true were compared with hardware.
constexpr std::array Cards{
    // clang-format off
    Card{"t4",      "NVIDIA T4",             75,  40, 1590,  320,  16,   4, 1024, 16,  64,  96,  64,  2,  16.2,   65},
    Card{"v100",    "NVIDIA V100 SXM2",      70,  80, 1530,  900,  32,   6, 2048, 32,  96, 128,  64, 32,  31.3,  125},
    Card{"a100",    "NVIDIA A100 SXM4 80GB", 80, 108, 1410, 2039,  80,  40, 2048, 32, 164, 192,  64, 32,  78.0,  312},
    Card{"l40s",    "NVIDIA L40S",           89, 142, 2520,  864,  48,  96, 1536, 24, 100, 128, 128,  2,  91.6,  362},
    Card{"rtx4090", "NVIDIA RTX 4090",       89, 128, 2520, 1008,  24,  72, 1536, 24, 100, 128, 128,  2,  82.6,  330},
    Card{"h100",    "NVIDIA H100 SXM5",      90, 132, 1980, 3352,  80,  50, 2048, 32, 228, 256, 128, 64, 133.8,  989, true},
    Card{"h200",    "NVIDIA H200 SXM5",      90, 132, 1980, 4800, 141,  60, 2048, 32, 228, 256, 128, 64, 133.8,  989, true},
    Card{"b200",    "NVIDIA B200",          100, 148, 1965, 7700, 180, 126, 2048, 32, 228, 256, 128, 64,  74.4, 2250},
    // clang-format on
};

std::span<const Card> allCards() { return Cards; }

const Card &cardNamed(std::string_view Name) {
  std::string Key;
  for (const unsigned char Letter : Name)
    if (Letter != ' ' && Letter != '-')
      Key += static_cast<char>(std::tolower(Letter));
  std::string Known;
  for (const Card &Each : Cards) {
    if (Each.Key == Key)
      return Each;
    Known.append(Known.empty() ? "" : ", ").append(Each.Key);
  }
  throw Error("there is no model of a card named '" + std::string(Name) +
              "'. Give one of: " + Known);
}

Device Card::device() const {
  return {.Name = std::string(Name),
          .Capability = Capability,
          .Multiprocessors = Multiprocessors,
          .ThreadsPerMultiprocessor = Threads,
          .BlocksPerMultiprocessor = Blocks,
          .RegistersPerMultiprocessor = 65536,
          .SharedBytesPerMultiprocessor = SharedKiB << 10,
          .ReservedSharedBytesPerBlock = Capability >= 80 ? 1024U : 0U,
          .L2Bytes = uint64_t{L2MiB} << 20,
          .MemoryBytes = uint64_t{MemoryGiB} << 30,
          .ClockMHz = ClockMHz,
          .TheoreticalDramGBs = DramGBs};
}

Ceilings Card::ceilings() const {
  const double GigaCycles = Multiprocessors * ClockMHz / 1000;
  return {.Dram = DramGBs * DramEfficiency,
          .L2 = GigaCycles * SectorBytes / L2ReadCycles,
          .L1 = GigaCycles * LineBytes,
          .Fp16 = Fp16Teraflops * 1000,
          .Fp32 = GigaCycles * 2 * Fp32Lanes,
          .Fp64 = GigaCycles * 2 * Fp64Lanes,
          .Int = GigaCycles * 2 * IntegerLanes,
          .Tensor = TensorTeraflops * 1000};
}

} // namespace gpuopt::sim
