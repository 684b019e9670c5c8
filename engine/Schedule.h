/// Shares the analysis's time out among a program's kernels, the hottest first.
#pragma once

#include "engine/KernelStudy.h"

namespace gpuopt {

class Schedule {
public:
  /// The clock starts here. AllKernelsUs also counts those that are not to be analysed.
  Schedule(const std::vector<KernelRecord> &Kernels, const AnalysisOptions &Options,
           double AllKernelsUs);

  std::optional<Note> reasonToSkip(size_t Index) const;
  /// For the kernel whose turn it is. Report tells whether its source was found.
  Effort effortFor(size_t Index, const KernelReport &Report);
  /// True if a kernel of the same name was searched.
  bool mayShareText(size_t Index) const;
  const Deadline &end() const { return End; }

private:
  double shareOfText(size_t Index) const;

  const AnalysisOptions &Options;
  Deadline End;
  std::vector<double> Shares;     ///< Of the time in all kernels.
  std::vector<std::string> Texts; ///< Equal for the instances of one template.
  std::set<std::string> Searched;
};

} // namespace gpuopt
