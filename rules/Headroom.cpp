#include "rules/Headroom.h"

#include "analyzers/Roofline.h"
#include "rules/Thresholds.h"

#include <algorithm>

namespace gpuopt {

/// The part of a kernel's time that does not grow with its work, by bench/microbench/h200.txt.
constexpr double ShortestUs = 3;

std::optional<Headroom> headroomOf(const KernelView &Kernel) {
  const Evidence *Measured = Kernel.evidence();
  const std::optional<Roofline> Roof = Measured ? rooflineOf(*Measured) : std::nullopt;
  if (!Roof || Measured->TimeUs < ShortestUs)
    return std::nullopt;
  Headroom Room{.Waits = Roof->Bound == "latency", .IsAtARoof = Roof->Utilisation >= AtARoof};
  for (const RooflineLevel &Level : Roof->Levels)
    (Level.Level == "dram" ? Room.IsAtMemoryRoof : Room.IsAtCacheRoof) |=
        Level.Utilisation >= AtARoof;
  const LaunchShape &Launch = Kernel.launch();
  const uint64_t WarpsInBlock = (volume(Launch.Block) + WarpSize - 1) / WarpSize;
  const Device &Gpu = Measured->Gpu;
  Room.Warps = static_cast<double>(std::max<uint64_t>(volume(Launch.Grid) * WarpsInBlock, 1));
  Room.Waves =
      Room.Warps * WarpSize / std::max(Gpu.Multiprocessors * Gpu.ThreadsPerMultiprocessor, 1U);
  Room.InstructionsPerWarp = Kernel.census()->Instructions / Room.Warps;
  return Room;
}

std::vector<const Access *> streamedLoadsOf(const KernelView &Kernel) {
  std::vector<const Access *> Loads = Kernel.accesses(Space::Global);
  std::erase_if(Loads, [&](const Access *At) {
    return At->Kind != AccessKind::Load || At->Volatile || !At->Loop ||
           !dependsOn(Kernel.facts(), At->Address, Op::Recurrence, *At->Loop);
  });
  std::ranges::stable_sort(Loads, std::greater{}, [&](auto *At) { return Kernel.weightOf(*At); });
  return Loads;
}

} // namespace gpuopt
