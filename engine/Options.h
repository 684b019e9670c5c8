/// What the user may choose about an analysis.
#pragma once

#include "model/Check.h"
#include "support/Files.h"

#include <map>
#include <optional>

namespace gpuopt {

class HeadStart;

/// What the user asks of `tune`, beyond what `run` does.
struct TuneOptions {
  FixClass Allow = FixClass::Rounding;
  std::map<std::string, std::vector<std::string>> Constants; ///< From --param.
  std::vector<Path> OwnEdits;                                ///< From --candidate.
};

struct AnalysisOptions {
  std::optional<Path> Build;  ///< Holds the compilation database of a program without the plugin.
  HeadStart *Early = nullptr; ///< What was begun on that database while the program ran.
  double Rtol = 1e-3;
  double Atol = 0;
  bool RtolGiven = false;     ///< It then holds for the rounding class too, even at its default.
  double BudgetSeconds = 120; ///< The searches end by then, and no kernel's analysis starts after.
  unsigned KeepMegabytes = 1024;
  unsigned SearchedKernels = 3; ///< So many of the hottest get a search over launch shapes.
  /// The other kernels get counters, stalls and combined fixes only with this much of the time.
  double MinSharePercent = 1;
  bool Counters = true;
  bool Keep = false;
  bool KeepsInput = false; ///< As Keep, without the evidence.
  std::string OnlyKernel;  ///< Of those that were recorded: a name, or regex:PATTERN.
  bool EmitTwins = false;
  std::optional<TuneOptions> Tuning;
};

} // namespace gpuopt
