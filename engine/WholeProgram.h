/// What the timeline says of the program as a whole, and of how its ranks differ.
#pragma once

#include "model/Recording.h"

namespace gpuopt {

double totalUs(const KernelRecord &Kernel);

/// All but its Speedup and Power.
ProgramReport describeProgram(const std::vector<ProcessRecord> &Processes);

/// The most time that a process spent in kernels of that name, over the mean. Empty for one
/// process.
std::optional<double> imbalanceOf(const std::vector<ProcessRecord> &Processes,
                                  const std::string &Symbol);

} // namespace gpuopt
