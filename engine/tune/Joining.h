/// Joins the kernels' winners into one edit, and checks each kernel whose code that changes.
#pragma once

#include "engine/tune/Winner.h"

namespace gpuopt {

/// Sets the Tuning of each kernel that gains, and returns the program's. A winner that clashes with
/// a better one, breaks another kernel or gains too little in all is left out, with a note.
Tuned joinWinners(const std::vector<TunableKernel> &Kernels, const StudyContext &Shared,
                  Builder &Compilers, double AllKernelsUs, const Deadline &SearchEnd);

/// The program's Tuning from its kernels', leaving out those that were withdrawn. Its Edit has
/// no Diff.
Tuned tuningOfProgram(const std::vector<const KernelReport *> &Kernels, double AllKernelsUs);

/// The same changes for another instance of a kernel's template, whose arguments lie elsewhere.
std::vector<LaunchChange> forInstance(std::vector<LaunchChange> Changes, const KernelSource &From,
                                      const KernelSource &To);

} // namespace gpuopt
