/// Puts one edited kernel through the checks of `gpuopt verify`.
#pragma once

#include "cli/repair/Repair.h"
#include "cli/repair/Verification.h"
#include "engine/Progress.h"
#include "engine/checks/Thorough.h"
#include "toolchain/Rebuild.h"

namespace gpuopt {

/// Input is the main capsule. Stops at the first check that fails.
void checkKernel(Replayer &Worker, const KeptLaunch &Kernel, const Capsule &Input, Rebuild &Edited,
                 const EditedImage &Edit, const VerifyArguments &Arguments, const Progress &Status,
                 VerifiedKernel &Into);

} // namespace gpuopt
