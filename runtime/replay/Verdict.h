/// Decides from the differences in each region whether two runs gave the same output.
#pragma once

#include "model/Replay.h"

#include <limits>

namespace gpuopt::replay {

/// How one region differs from what the original left in it.
struct Difference {
  bool Differs = false;
  double MaxError = 0;  ///< Relative, as for Rtol. Infinite where no tolerance applies.
  double MaxExcess = 0; ///< The same, after Atol is taken off each difference.

  static Difference total() {
    constexpr double Infinity = std::numeric_limits<double>::infinity();
    return {true, Infinity, Infinity};
  }
};

/// What two runs of the original showed.
struct Standard {
  std::vector<Difference> Noise; ///< By region.
  bool Observable = true;        ///< The original changes some memory.
  double Rtol = 0;
};

/// True if the region with that index differs by more than the original does from itself.
bool isWrong(const Difference &Found, size_t Index, const Standard &Original);

/// Judging Original.Noise itself tells how well the original repeats.
Outputs judge(const std::vector<Difference> &Found, const Standard &Original);

/// The largest error in the regions where the original repeats, unless it is infinite.
std::optional<double> maxError(const std::vector<Difference> &Found, const Standard &Original);

} // namespace gpuopt::replay
