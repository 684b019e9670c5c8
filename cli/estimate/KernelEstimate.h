/// Takes one kernel from its source to its findings, with a simulation in place of the GPU.
#pragma once

#include "analyzers/simulator/Cards.h"
#include "cli/estimate/LaunchPlan.h"
#include "toolchain/Compiler.h"

namespace gpuopt {

/// Throws Error if the kernel cannot be modelled. A fix that cannot be costs only its own gain.
void estimateKernel(Compiler &Tools, const Path &UnitFile, const KernelSource &Source,
                    const GivenLaunch &Given, const sim::Card &Gpu, KernelReport &Report);

} // namespace gpuopt
