/// Compiles a file's device code with the project's own compiler, and not with the scanner.
#pragma once

#include "support/Subprocess.h"
#include "toolchain/Translate.h"

namespace gpuopt {

/// Returns what the compiler and `ptxas -v` printed. Throws Error if it failed.
std::string compileToCubin(const ScanCommand &Command, const std::string &Architecture,
                           const Path &Cubin, Seconds Limit);
/// The same with time to spare, and returns what it took.
Seconds timeCompiling(const ScanCommand &Command, const std::string &Architecture,
                      const Path &Cubin);

/// Line info changes no code, and lets the stalls of the unedited kernel be sampled.
ScanCommand withLineInfo(ScanCommand Command);

} // namespace gpuopt
