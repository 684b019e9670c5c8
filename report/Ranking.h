/// The order in which every view lists findings.
#pragma once

#include "model/Analysis.h"

#include <list>

namespace gpuopt {

struct RankedFinding {
  const KernelReport *Kernel;
  const Finding *Found;
  std::optional<double> ProgramSpeedup; ///< With the Others.
  /// Further kernels that have the same advice at the same place.
  std::vector<std::pair<const KernelReport *, const Finding *>> Others;
};

/// Points into the analysis that it was made from.
struct Ranking {
  explicit Ranking(const Analysis &Results);

  std::vector<RankedFinding> Worthwhile; ///< Largest gain for the whole program first.
  std::vector<RankedFinding> NotWorthFixing;
  std::vector<RankedFinding> WithoutFigure;

private:
  /// Each kernel's BestLaunch, Combined and Tuning, to be listed like findings.
  std::list<Finding> OfWholeKernels;
};

/// A kernel's tuned gain, or else the largest of its worthwhile fixes, a timed one first. Or null.
const Speedup *bestGain(const KernelReport &Kernel);

} // namespace gpuopt
