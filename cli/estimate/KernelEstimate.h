/// Takes one kernel from its source to its findings, with a simulation in place of the GPU.
#pragma once

#include "analyzers/simulator/Cards.h"
#include "cli/estimate/LaunchPlan.h"
#include "engine/search/SimulatedEvaluator.h"
#include "toolchain/Compilations.h"

namespace gpuopt {

/// A kernel as it stands, simulated for one launch.
struct ModelledKernel {
  /// Throws Error if it cannot be modelled.
  ModelledKernel(Compiler &Tools, const Path &UnitFile, const KernelSource &Source,
                 const GivenLaunch &Given, const sim::Card &Gpu);

  LaunchPlan Plan;
  TwinRecipe Recipe;
  std::future<Facts> Reading; ///< Of Known, while Control is built.
  SimulatedKernel Control;
  Facts Known;
};

/// Builds holds the one command that made the unit.
/// Throws Error if the kernel cannot be modelled. A fix that cannot be costs only its own gain.
void estimateKernel(Compiler &Tools, const Compilations &Builds, const Path &UnitFile,
                    const KernelSource &Source, const GivenLaunch &Given, const sim::Card &Gpu,
                    KernelReport &Report);

} // namespace gpuopt
