/// Takes one kernel from its source to its findings, with a simulation in place of the GPU.
#pragma once

#include "analyzers/simulator/Cards.h"
#include "cli/estimate/LaunchPlan.h"
#include "toolchain/Compilations.h"

namespace gpuopt {

/// Builds holds the one command that made the unit.
/// Throws Error if the kernel cannot be modelled. A fix that cannot be costs only its own gain.
void estimateKernel(Compiler &Tools, const Compilations &Builds, const Path &UnitFile,
                    const KernelSource &Source, const GivenLaunch &Given, const sim::Card &Gpu,
                    KernelReport &Report);

} // namespace gpuopt
