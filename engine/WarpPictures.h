/// Gives a finding about sectors or banks one warp's addresses, as they are and with its fix.
#pragma once

#include "engine/search/KernelVersions.h"

namespace gpuopt {

/// Absent if the finding is about something else, or its addresses depend on data.
std::optional<WarpPicture> pictureOf(const KernelView &Kernel, const Diagnosis &Diagnosed);

/// For a finding that has a picture. Fixed holds the facts of the kernel that Image launches.
/// Absent unless the same access is found there, and wastes less.
std::optional<LaneMap> pictureAfter(const KernelView &Kernel, const Diagnosis &Diagnosed,
                                    const Facts &Fixed, const TwinImage &Image);

/// Gives each finding both. Advised has a candidate, or null, for each.
void pictureWarps(const KernelView &Kernel, const std::vector<Diagnosis> &Diagnoses,
                  const std::vector<const Candidate *> &Advised, KernelVersions &Versions,
                  std::vector<Finding> &Findings);

} // namespace gpuopt
