/// Compiles one source's device code so that it can be loaded. Relocatable code gets what it needs
/// from the project's other sources.
#pragma once

#include "toolchain/Compilations.h"

namespace gpuopt {

/// With the project's own nvcc. These throw Error if a source does not compile.
Path linkedCubin(const ScanCommand &Command, const Compilations &Builds, Compiler &Tools);
Path linkedUnit(const ScanCommand &Command, const Compilations &Builds, Compiler &Tools);

/// The same, with another way to make each source's own cubin or unit.
using PartCompiler = std::function<Path(const ScanCommand &)>;
Path linkedCubin(const ScanCommand &Command, const Compilations &Builds, Compiler &Tools,
                 const PartCompiler &Compile);
Path linkedUnit(const ScanCommand &Command, const Compilations &Builds, Compiler &Tools,
                const PartCompiler &Compile);

} // namespace gpuopt
