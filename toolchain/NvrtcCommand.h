/// Compilations by NVRTC. A database gives one as the library's path and then its options, with
/// --name-expression=NAME for each instance of a template that is asked for.
#pragma once

#include "toolchain/Translate.h"
#include "toolchain/Words.h"

namespace gpuopt {

bool namesNvrtc(const Path &Program);

/// NVRTC reads the language as nvcc does, so the result's Compiler is "nvcc".
std::optional<ScanCommand> translateNvrtc(const CompileCommand &Command);

/// The program and arguments that compile it to a cubin.
Words nvrtcInvocation(const ScanCommand &Command, const std::string &Architecture,
                      const Path &Cubin);

} // namespace gpuopt
