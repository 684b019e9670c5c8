/// `gpuopt cc`: records a compiler's command, and then becomes that compiler.
#pragma once

#include "support/Files.h"

#include <optional>
#include <vector>

namespace gpuopt {

struct LaunchArguments {
  std::optional<Path> Build;
  std::vector<std::string> Command;
};

/// Returns only if the compiler cannot be started, with the status that a shell would give.
int launch(const LaunchArguments &Arguments);

/// Launches $GPUOPT_NVCC, or the nvcc on $PATH, or the toolkit's.
int launchNvcc(std::vector<std::string> Arguments);

} // namespace gpuopt
