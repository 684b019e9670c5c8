/// Lets several gpuopt processes share one card without timing beside each other.
#pragma once

#include "support/Subprocess.h"

namespace gpuopt {

/// Holds a lock on the file that $GPUOPT_GPU_LOCK names. Does nothing if that is not set.
class GpuTurn {
public:
  /// Waits for the turn. Throws Error if the file cannot be opened.
  GpuTurn();
  GpuTurn(const GpuTurn &) = delete;
  GpuTurn &operator=(const GpuTurn &) = delete;
  ~GpuTurn();

  /// In this process so far.
  static Seconds waited();

private:
  int File = -1;
};

} // namespace gpuopt
