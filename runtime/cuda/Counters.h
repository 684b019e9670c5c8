/// Reads hardware counters with CUPTI's range profiler, which needs several passes of one launch.
#pragma once

#include "model/Counters.h"
#include "runtime/cuda/Cupti.h"

#include <functional>

namespace gpuopt {

struct CountedLaunch {
  CUdevice Card = 0;
  CUcontext Context = nullptr;
  /// Also counts floating-point instructions, which takes one more pass, on a patched kernel.
  bool Operations = false;
  std::function<void()> Load = [] {}; ///< Once, when the profiler has started.
  std::function<void()> Restore;      ///< Before each pass, and not counted.
  std::function<void()> Run;          ///< Launches the kernel, and waits for it.
};

/// Throws CuptiError, or Error if there is no CUPTI.
HardwareCounters readCounters(const CountedLaunch &Subject);

} // namespace gpuopt
