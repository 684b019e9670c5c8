/// The environment variable through which the driver loads a tool as it starts.
#pragma once

#include "support/Files.h"

#include <optional>
#include <vector>

namespace gpuopt::record {

/// The library that the variable names, if that is not this one.
std::optional<Path> otherInjectedLibrary();

/// Has the driver load this library, unless the variable is set already.
void requestInjection();

/// Asks NVTX to report to this library, unless it has been told of another.
void requestRanges();

/// Whether requestInjection set the variable, in this process or in one that started it.
bool isInjectionOurs();

/// Takes out of the environment what requestInjection put there.
void withdrawInjection();

/// This process's environment without the variable, ending in a null.
std::vector<char *> environmentWithoutInjection();

} // namespace gpuopt::record
