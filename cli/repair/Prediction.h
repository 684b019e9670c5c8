/// Finds what a run predicted for the edits that a file now holds.
#pragma once

#include "cli/repair/Verification.h"
#include "support/Files.h"

namespace gpuopt {

/// Fills in the prediction, and returns the launch that goes with the edits that were found.
std::optional<LaunchShape> recallPrediction(const KernelReport &Kernel, const Path &Edited,
                                            VerifiedKernel &Into);

} // namespace gpuopt
