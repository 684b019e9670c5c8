/// Analyses the processes of one run, hottest kernel first.
#pragma once

#include "engine/Options.h"
#include "model/Analysis.h"
#include "model/Recording.h"

namespace gpuopt {

struct Outcome {
  Analysis Results;
  /// The capsules of kernels with a worthwhile fix, or still to be tried. The hottest first.
  std::vector<StoredCapsule> WorthKeeping;
  /// Set if no GPU could be used, so that the analysis is still to be finished.
  std::optional<Note> Unfinished;
};

/// Twins and evidence, if asked for, are saved under Run. Earlier is from the same recordings.
Outcome analyse(const std::vector<ProcessRecord> &Processes, const AnalysisOptions &Options,
                const Path &Run, const std::vector<KernelReport> &Earlier);

} // namespace gpuopt
