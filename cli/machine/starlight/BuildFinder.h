/// Finds how a program's kernels are compiled, for builds that keep no compilation database.
#pragma once

#include "support/Files.h"

#include <optional>

namespace gpuopt::compat {

struct FoundBuild {
  std::optional<Path> Folder; ///< Holds a compilation database with a command that compiles CUDA.
  std::string Origin;         ///< Where its commands are from, or why there are none.
};

/// Looks from the program's folder upwards for a compilation database, or for a Makefile whose dry
/// run prints the commands. Failing both, it takes the .cu files beside the program. A database
/// that has to be made is written in Into.
FoundBuild findBuild(const Path &Program, const Path &Into);

} // namespace gpuopt::compat
