/// Where gpuopt's own parts and the CUDA toolkit are.
#pragma once

#include "support/Files.h"

#include <optional>
#include <string>
#include <vector>

namespace gpuopt {

std::string_view version();

/// The value of an environment variable, unless it is unset or empty.
std::optional<std::string> environmentVariable(const char *Name);

/// lib/gpuopt, found from the program or library that holds the calling code.
Path privateFolder();

inline Path commandPath() { return privateFolder().parent_path().parent_path() / "bin/gpuopt"; }
inline Path pluginPath() { return privateFolder() / "gpuopt"; }
inline Path recorderPath() { return privateFolder() / "libgpuopt-record.so"; }
inline Path replayerPath() { return privateFolder() / "gpuopt-replay"; }
inline Path compilerPath() { return privateFolder() / "gpuopt-compile"; }

/// The CUDA toolkits on this machine, in order of preference: $CUDA_HOME, $CUDA_PATH, the one
/// with ptxas on $PATH, $CONDA_PREFIX, /usr/local/cuda, and the one that gpuopt was built with.
std::vector<Path> cudaToolkits();

/// The first toolkit's copy of a file such as "bin/ptxas".
std::optional<Path> findInToolkit(const Path &Relative);

} // namespace gpuopt
