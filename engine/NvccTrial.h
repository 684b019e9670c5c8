/// Times a kernel's source edits as nvcc compiles them. A twin is Clang's code, and the two
/// compilers can gain very differently from one edit.
#pragma once

#include "engine/ReplayedLaunch.h"
#include "toolchain/UnitFinder.h"

namespace gpuopt {

/// Replaces the gain of each worthwhile fix whose edit lies wholly in the compiled file. An edit
/// that proves wrong is withdrawn. For relocatable code the twin's gain stands.
void timeEditsWithNvcc(const ReplayedLaunch &Replayed, const KernelOrigin &Origin,
                       KernelReport &Report);

} // namespace gpuopt
