/// Which roofs, points and arrows a roofline shows. Figures are held as their logarithms to base
/// 10, where slopes and speedups are sums.
#pragma once

#include "model/Analysis.h"

namespace gpuopt {

constexpr size_t LongestPlottedName = 28;

struct PlottedRoof {
  std::string Key; ///< As Roofline::Bound.
  std::string Label;
  double Log = 0;
  /// Issue and special functions limit a rate of other operations by a kernel's own mix of
  /// instructions. So their roof is that of one kernel, the hottest that it binds.
  std::optional<size_t> OfKernel;
};

struct PlottedPoint {
  const RooflineLevel *Traffic = nullptr;
  double LogIntensity = 0;
  double LogRate = 0;
};

struct PlottedArrow {
  PlottedPoint From, To;
  Speedup Gain;
  const Roofline *Fixed = nullptr; ///< Null if only the rise in speed is known.
  std::vector<double> Steps;       ///< How far along it each step of a tuning ends, from 0 to 1.
};

/// The rate that a kernel would have with all of the roof that binds it.
struct PlottedCeiling {
  PlottedPoint Under; ///< The point at the level that binds, or else the last.
  double LogRate = 0;
  bool IsSlope = false;
};

struct PlottedKernel {
  size_t Index = 0;
  const KernelReport *Report = nullptr;
  std::vector<PlottedPoint> Points; ///< Lowest intensity first.
  std::optional<PlottedArrow> Arrow;
  std::optional<PlottedCeiling> Ceiling; ///< Absent if it is near no roof.
  std::string Name;
};

/// Points into the analysis that it was made from. What has no logarithm is left out.
struct RooflinePoints {
  explicit RooflinePoints(const Analysis &Results);

  std::vector<PlottedRoof> Slopes, Roofs; ///< Highest first.
  std::vector<PlottedKernel> Kernels;     ///< Hottest first.
};

} // namespace gpuopt
