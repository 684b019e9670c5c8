/// What the driver says of a GPU and of a kernel.
#pragma once

#include "model/Capsule.h"
#include "model/Device.h"
#include "runtime/cuda/Driver.h"

#include <optional>

namespace gpuopt {

int deviceAttribute(CUdevice Gpu, CUdevice_attribute Attribute);

Device describeDevice(CUdevice Gpu);

Resources resourcesOf(CUfunction Function);

/// Where a variable of a module is. Empty if the driver shows none of that name, as for some that
/// the compiler made.
std::optional<Region> findVariable(CUmodule Module, const std::string &Name);

/// Initialises the driver. Empty if a GPU is usable; else "no-driver" or "no-gpu", with the remedy.
std::optional<Note> whyNoGpu();

} // namespace gpuopt
