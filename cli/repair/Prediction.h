/// Finds what a run predicted for the edits that a file now holds.
#pragma once

#include "cli/repair/Verification.h"
#include "support/Files.h"

namespace gpuopt {

/// Fills in the prediction, and returns the edit of gpuopt's that the source holds, if any.
std::optional<SourceEdit> recallPrediction(const KernelReport &Kernel, const Path &Edited,
                                           VerifiedKernel &Into);

} // namespace gpuopt
