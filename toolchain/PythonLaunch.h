/// Writes a change of launch into the call of a CuPy kernel.
#pragma once

#include "model/LaunchChange.h"
#include "model/Unit.h"
#include "toolchain/Embedding.h"

namespace gpuopt {

/// Changes are in order, and name arguments by where they lie in Kernel's. Throws Error if they
/// need a value that Python does not pass by itself.
std::vector<HostChange> rewriteCall(const PythonCall &Call, const KernelSource &Kernel,
                                    const std::vector<LaunchChange> &Changes);

} // namespace gpuopt
