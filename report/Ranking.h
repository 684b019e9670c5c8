/// The order in which every view lists findings.
#pragma once

#include "report/KernelFixes.h"

namespace gpuopt {

struct RankedFinding : KernelFix {
  std::optional<double> ProgramSpeedup; ///< With the Others.
  std::vector<KernelFix> Others;        ///< The same advice, in other kernels or places.
};

/// Points into the analysis that it was made from.
struct Ranking {
  explicit Ranking(const Analysis &Results);

  /// At most one for each kernel, and no two whose edits clash, so their gains add up. The largest
  /// gain for the whole program comes first.
  std::vector<RankedFinding> Worthwhile;
  /// They pay, but only in place of one of those.
  std::vector<RankedFinding> Overlapping;
  std::vector<RankedFinding> Failed;
  std::vector<RankedFinding> NotWorthFixing;
  std::vector<RankedFinding> WithoutFigure;

  std::optional<double> ProgramSpeedup; ///< Of the timed ones in Worthwhile, together.
  std::vector<std::string> Names;       ///< Of the kernels, short and distinct.
};

} // namespace gpuopt
