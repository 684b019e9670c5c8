/// One kernel launch, whichever of the driver's entry points it came through.
#pragma once

#include "model/Capsule.h"
#include "runtime/cuda/Driver.h"
#include "runtime/record/ArgumentWatch.h"

#include <cupti_callbacks.h>

#include <span>
#include <vector>

namespace gpuopt::record {

struct Launch {
  CUfunction Handle = nullptr; ///< May be a CUkernel.
  CUstream Stream = nullptr;
  LaunchShape Shape;
  bool Cooperative = false;
  Dim3 Cluster{0, 0, 0};
  void **Parameters = nullptr;
  void **Extra = nullptr;
  LaunchSettings Settings; ///< Only those that its own attributes give.
};

std::span<const CUpti_CallbackId> launchCallbacks();

/// Id is one of launchCallbacks.
Launch decodeLaunch(CUpti_CallbackId Id, const void *Parameters);

/// Of one of the driver's structures that describe a launch.
template <class Config> LaunchShape shapeOf(const Config &From) {
  return {{From.gridDimX, From.gridDimY, From.gridDimZ},
          {From.blockDimX, From.blockDimY, From.blockDimZ},
          From.sharedMemBytes};
}

/// The stream of a call through an entry point whose name ends in _ptsz.
inline CUstream perThread(CUstream Stream) { return Stream ? Stream : CU_STREAM_PER_THREAD; }

/// Empty for a window without bytes, which stands for none.
std::optional<CacheWindow> windowOf(const CUaccessPolicyWindow &Given);

std::vector<ParameterPlace> parametersOf(CUfunction Function);

/// Lays the arguments out as the kernel receives them. False if the launch lacks one.
bool packArguments(const Launch &Call, std::span<const ParameterPlace> Parameters,
                   std::vector<uint8_t> &Into);

/// A capsule without its memory.
Capsule capsuleOf(const Launch &Call, CUfunction Function, const std::string &Symbol);

} // namespace gpuopt::record
