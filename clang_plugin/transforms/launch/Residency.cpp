#include "clang_plugin/transforms/launch/Residency.h"

#include "analyzers/Occupancy.h"

#include <cmath>

namespace gpuopt::transform {
namespace {

/// A kernel that uses this share of DRAM's bandwidth has nothing to gain from another launch.
constexpr double RoofShare = 0.92;
/// Some other limit is met before an idle card is that much busier.
constexpr double MostGain = 16;

/// In proportion to the multiprocessors that have a block. More threads on each hide more latency,
/// with less and less effect.
double speedOf(const Observed &Seen, const LaunchShape &Launch) {
  const double Blocks = static_cast<double>(volume(Launch.Grid));
  const double Busy = std::min<double>(Blocks, Seen.Gpu.Multiprocessors);
  const double Resident =
      std::min<double>(occupancyOf(Seen.Gpu, Seen.Uses, Launch).Blocks, Blocks / Busy);
  return Busy * std::sqrt(Resident * static_cast<double>(volume(Launch.Block)));
}

} // namespace

bool isAtTheRoof(const KernelCode &Kernel) {
  const Observed *Seen = Kernel.seen();
  const bool IsSearch = !Kernel.lead() || Kernel.lead()->Kind == Fault::UntriedLaunch;
  return IsSearch && Seen && Seen->fillsDram(RoofShare);
}

double gainFromResidency(const Observed &Seen, const LaunchShape &New) {
  if (Seen.Gpu.Multiprocessors == 0 || speedOf(Seen, Seen.Launch) == 0)
    return 1;
  return std::min(speedOf(Seen, New) / speedOf(Seen, Seen.Launch), MostGain);
}

} // namespace gpuopt::transform
