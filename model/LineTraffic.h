/// What the hardware says of the memory accesses of one source line.
#pragma once

#include "model/Basics.h"

namespace gpuopt {

/// Of one launch. The ideal is the least that could hold the bytes which each warp asked for.
struct LineTraffic {
  Location Where;                               ///< Empty for instructions that have no line.
  uint64_t Sectors = 0, IdealSectors = 0;       ///< In global memory.
  uint64_t Wavefronts = 0, IdealWavefronts = 0; ///< In shared memory.

  void fields(auto &F) {
    Where.fields(F);
    F("sectors", Sectors)("ideal_sectors", IdealSectors);
    F("wavefronts", Wavefronts)("ideal_wavefronts", IdealWavefronts);
  }
};

} // namespace gpuopt
