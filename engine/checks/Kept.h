/// Gathers what the checks need to know of a recorded kernel, and stores it for `verify`.
#pragma once

#include "model/Facts.h"
#include "model/KeptLaunch.h"
#include "model/Recording.h"

namespace gpuopt {

/// Main is the request that loads the capsule on which the kernel is studied, and Source the file
/// that was compiled. Known may be null.
KeptLaunch keptLaunchOf(const KernelRecord &Record, const LoadRequest &Main,
                        const std::string &Source, const KernelSource &Kernel, const Facts *Known);

/// Writes it into the folder of a run. The capsules that it names have to stay too.
void storeKeptLaunch(KeptLaunch Kept, const Path &Run);

} // namespace gpuopt
