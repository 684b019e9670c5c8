/// A copy of all the memory of a context, which CUPTI's checkpoint library makes and puts back.
#pragma once

#include "runtime/cuda/Cupti.h"

#include <cupti_checkpoint.h>

namespace gpuopt::record {

class Checkpoint {
public:
  /// The context must be idle. Throws Error if the copy cannot be made, or could not be put back.
  explicit Checkpoint(CUcontext Context);
  Checkpoint(const Checkpoint &) = delete;
  Checkpoint &operator=(const Checkpoint &) = delete;
  /// Leaves the memory as it was, or says on standard error that it could not.
  ~Checkpoint();

  /// Call it before each launch. It puts back what the last one changed.
  void prepareLaunch();

private:
  void restore();

  NV::Cupti::Checkpoint::CUpti_Checkpoint Handle{};
  bool IsChanged = false;
};

} // namespace gpuopt::record
