#include "analyzers/RemovedCost.h"

#include "analyzers/Roofline.h"

#include <algorithm>

namespace gpuopt {

/// Few kernels get nearer to a roof than this.
constexpr double Attainable = 0.85;

static double floorUs(const Evidence &Measured, const Census &Work) {
  double Floor = 0;
  for (const Demand &Each : demandsOf(Measured, Work))
    Floor = std::max(Floor, Each.Us);
  return Floor;
}

std::optional<Speedup> modelledGain(const Evidence &Measured, const RemovedCost &Removed) {
  if (!Measured.Counted || !Measured.Peaks.L1 || Measured.TimeUs <= 0)
    return std::nullopt;
  Census Left = *Measured.Counted;
  Left.Instructions -= std::min(Removed.Instructions, Left.Instructions);
  Left.L1Wavefronts -= std::min(Removed.L1Wavefronts, Left.L1Wavefronts);
  Left.L2Bytes =
      std::max(Left.L2Bytes - Removed.L2Bytes, std::min(Left.FootprintBytes, Left.L2Bytes));
  // Counts that would take longer than the kernel did are too high, and are scaled to fit.
  const double Counted = floorUs(Measured, *Measured.Counted);
  const double Before = std::min(Counted, Measured.TimeUs);
  const double After = Counted > 0 ? floorUs(Measured, Left) * Before / Counted : 0;
  if (After <= 0)
    return std::nullopt;

  // At least the time of the work removed is saved. At most, all the time shrinks with the floor.
  const double Cap = std::max(Measured.TimeUs / After * Attainable, 1.0);
  const double Low =
      std::min(Measured.TimeUs / std::max(Measured.TimeUs - (Before - After) / 2, After), Cap);
  const double High = std::max(std::min(Before / After, Measured.TimeUs / After), Low);
  const double Value =
      std::clamp(Measured.TimeUs / std::max(Measured.TimeUs - (Before - After), After), Low,
                 std::min(High, Cap));
  return Speedup{.Value = Value,
                 .Low = Low,
                 .High = High,
                 .From = Basis::Modelled,
                 .Assumes = Removed.Assumes};
}

} // namespace gpuopt
