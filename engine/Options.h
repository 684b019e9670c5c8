/// What the user may choose about an analysis.
#pragma once

#include "support/Files.h"

#include <optional>

namespace gpuopt {

class HeadStart;

struct AnalysisOptions {
  std::optional<Path> Build;  ///< Holds the compilation database of a program without the plugin.
  HeadStart *Early = nullptr; ///< What was begun on that database while the program ran.
  double Rtol = 1e-3;
  double Atol = 0;
  double BudgetSeconds = 120; ///< No kernel's analysis starts after this.
  unsigned KeepMegabytes = 1024;
  unsigned SearchedKernels = 3; ///< So many of the hottest get a search over launch shapes.
  /// The other kernels get counters, stalls and combined fixes only with this much of the time.
  double MinSharePercent = 1;
  bool Counters = true;
  bool Keep = false;
  bool EmitTwins = false;
};

} // namespace gpuopt
