/// Gathers the kernels of all files into one result, with each finding once and its severity.
#pragma once

#include "cli/lint/Config.h"

namespace gpuopt {

/// Paths are real, in Kernels and in the result. Throws Error if a config is faulty.
void grade(std::vector<KernelReport> Kernels, Configs &Settings, GateResult &Gate);

/// Puts the costliest findings first, and leaves out those with a Doubt unless they are wanted.
void rank(GateResult &Gate, bool KeepDoubtful);

/// Makes the paths under Folder relative.
void shortenPaths(GateResult &Gate, const Path &Folder);

} // namespace gpuopt
