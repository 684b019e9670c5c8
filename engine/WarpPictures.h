/// Gives a finding about sectors or banks one warp's addresses, as they are and with its fix.
#pragma once

#include "engine/search/KernelVersions.h"

namespace gpuopt {

/// Advised has a candidate, or null, for each finding. A finding gets no picture if it is about
/// something else, or its addresses depend on data.
void pictureWarps(const KernelView &Kernel, const std::vector<Diagnosis> &Diagnoses,
                  const std::vector<const Candidate *> &Advised, KernelVersions &Versions,
                  Compiler &Tools, std::vector<Finding> &Findings);

} // namespace gpuopt
