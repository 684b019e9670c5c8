#include "clang_plugin/transforms/merging/Prospects.h"

namespace gpuopt::transform::merging {

/// The share of DRAM's peak above which hiding more latency gains nothing.
constexpr double RoofUtilisation = 0.92;
/// Just under LeastPromise in tool/UntimedEdits.cpp, from which on an edit is made without a run.
constexpr double MostGainWithoutRun = 1.09;

Prospects::Prospects(const KernelCode &Kernel) : WasSeen(Kernel.seen() != nullptr) {
  const Observed *Seen = Kernel.seen();
  if (!Seen || Seen->Gpu.Multiprocessors == 0)
    return;
  const auto CountOf = [](const Dim3 &Size) { return 1.0 * Size[0] * Size[1] * Size[2]; };
  const Device &Gpu = Seen->Gpu;
  const double Threads = 32 * std::ceil(CountOf(Seen->Launch.Block) / 32);
  const double Resident = std::min(
      {std::floor(Gpu.ThreadsPerMultiprocessor / Threads),
       std::floor(Gpu.RegistersPerMultiprocessor / Threads / std::max(Seen->Uses.Registers, 1U)),
       1.0 * Gpu.BlocksPerMultiprocessor});
  Waves = CountOf(Seen->Launch.Grid) / (Gpu.Multiprocessors * std::max(Resident, 1.0));
  if (Seen->TimeUs > 0)
    LifetimeUs = Seen->TimeUs / std::max(Waves, 1.0);
  if (Seen->Utilisation.value_or(0) > 0)
    Utilisation = std::min(*Seen->Utilisation, 1.0);
  IsAtRoof = Seen->fillsDram(RoofUtilisation);
}

bool Prospects::canSpare(unsigned Factor, const Savings &Saved) const {
  return Waves / Factor >= (Saved.SharedLoads > 0 && Saved.Loops > 0 ? 0.2 : 0.7);
}

double Prospects::gainOf(unsigned Factor, const Savings &Saved) const {
  // Waiting can at most be hidden up to the roof. Work that is shared lowers the roof's load too.
  double Room =
      (1 - Utilisation) * (Saved.Preloads > 0 ? 0.8 : 0.3) * (hasBriefBlocks() ? 1 : 0.25);
  Room += (Saved.Barriers + Saved.Atomics > 0 ? 0.15 : 0) +
          (Saved.SharedLoads > 0 && Saved.Loops > 0 ? 0.5 : 0);
  return believed(1 + Room * (Factor == 4 ? 1 : 0.75));
}

double Prospects::believed(double Gain) const {
  return WasSeen ? Gain : std::min(Gain, MostGainWithoutRun);
}

} // namespace gpuopt::transform::merging
