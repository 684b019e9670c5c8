/// Compiles one source's device code so that it can be loaded. Relocatable code gets what it needs
/// from the project's other sources.
#pragma once

#include "toolchain/Compilations.h"

namespace gpuopt {

/// With the project's own nvcc. These throw Error if a source does not compile.
Path linkedCubin(const ScanCommand &Command, const Compilations &Builds, Compiler &Tools);
Path linkedUnit(const ScanCommand &Command, const Compilations &Builds, Compiler &Tools);

} // namespace gpuopt
