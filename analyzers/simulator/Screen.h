/// Tells, as far as that is possible without running it, whether a twin computes something else.
#pragma once

#include "analyzers/simulator/Simulation.h"

namespace gpuopt::sim {

/// The bits that a launch's first block changes in made-up memory, by the address over eight.
using Stores = std::unordered_map<Word, Word>;

/// Empty if the block is too long to run in full. Leaves out buffers that are summed by atomics.
Stores storesOfFirstBlock(const Program &Kernel, const Launch &Input);

/// True if they differ in more than rounding at the places that both write.
bool disagree(const Stores &Original, const Stores &Twin, const Launch &Input);

/// True if the twin writes much more or less than the original, or leaves its shared memory.
bool disagree(const Simulation &Original, const Simulation &Twin);

} // namespace gpuopt::sim
