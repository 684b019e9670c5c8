/// Finds what one run of a compiler makes of CUDA sources.
#pragma once

#include "toolchain/CompileCommands.h"
#include "toolchain/Words.h"

#include <optional>

namespace gpuopt {

struct Invocation {
  Path Directory;
  /// Complete without the build's environment and options files, which may be gone later.
  Words Arguments;
  std::vector<Path> Sources; ///< Absolute. Empty unless the command compiles CUDA.
  std::string Output;        ///< Empty if the command names none.
};

/// Command is about to run in Directory, with this process's environment. Throws Error if it
/// seems to compile CUDA, and cannot be followed.
Invocation readInvocation(const Path &Directory, const Words &Command);

/// The file that the system would start for Name.
std::optional<Path> findProgram(const std::string &Name);

} // namespace gpuopt
