/// Runs one block of a launch on the CPU: each warp's lanes in step, up to the next barrier.
#pragma once

#include "analyzers/simulator/Meter.h"

namespace gpuopt::sim {

struct Launch {
  LaunchShape Shape;
  std::vector<uint8_t> Arguments;
  Contents Holds;
  uint8_t SharedFill = 0; ///< Each byte of shared memory at a block's start.
};

struct BlockRecord {
  Ledger Book;
  Moment Takes;
  bool Finished = false;
  bool Strayed = false; ///< It reached beyond its shared memory.
  bool LeftItsStack = false;
  bool Misaligned = false;
};

/// With a meter, it is timed and long loops are cut short. Without one, its results are exact.
BlockRecord runBlock(const Program &Kernel, const Launch &Input, const Dim3 &Index, Memory &Global,
                     Meter *Prices, double MostSteps);

} // namespace gpuopt::sim
