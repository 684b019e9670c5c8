/// Runs a few blocks of a launch, and scales what they did to the whole of it.
#pragma once

#include "analyzers/simulator/Block.h"
#include "analyzers/simulator/Cards.h"
#include "model/Analysis.h"

namespace gpuopt::sim {

/// What ptxas says of a kernel.
struct Assembled {
  Resources Uses;
  unsigned SpillStoreBytes = 0, SpillLoadBytes = 0; ///< Summed over its code, not over a run.
};

/// What the time model needs. All but the last three are means for one block.
struct Workload {
  std::array<double, Pipes> Instructions{};
  double TensorOperations = 0;
  Counts Operations; ///< Of the whole launch, for the mix of tensor types.
  double L1Cycles = 0, L2Cycles = 0, L2ReadBytes = 0;
  Moment Alone;                                 ///< Its time with the card to itself.
  double DramReadBytes = 0, DramWriteBytes = 0; ///< If nothing is in L2 at the start.
  double HottestAtomicCycles = 0;               ///< At the busiest of L2's atomic units.
};

struct Simulation {
  Census Counted;
  Workload Work;
  double WrittenBytes = 0;        ///< Each once.
  std::map<Word, Extent> Reached; ///< By buffer.
  bool Strayed = false;
  std::set<std::string> Unknown; ///< Instructions that ran, but whose results were not computed.
};

/// Throws Error if the card cannot launch it, or a block does not end within the limit on steps.
Simulation simulate(const Program &Kernel, const Launch &Input, const Assembled &Code,
                    const Card &Gpu);

/// The modelled time of one launch.
double timeUsOf(const Workload &Work, const LaunchShape &Shape, const Resources &Uses,
                const Card &Gpu);

} // namespace gpuopt::sim
