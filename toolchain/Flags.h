/// Makes a compile command of the flags that follow `--`, for a file that has no database.
#pragma once

#include "toolchain/Translate.h"
#include "toolchain/Words.h"

namespace gpuopt {

/// The flags may be nvcc's or Clang's. The file is taken to be CUDA, written for nvcc.
/// Throws Error if the flags ask for no compilation.
ScanCommand commandFromFlags(const Path &File, const Words &Flags);

} // namespace gpuopt
