/// Makes an analysis speak of the user's own files, where it was made on copies of their strings.
#pragma once

#include "model/Analysis.h"
#include "model/Unit.h"
#include "toolchain/Embedding.h"

namespace gpuopt {

/// What was read of a kernel's source, and the file that was compiled for it.
struct CompiledKernel {
  KernelSource Source;
  std::string File;
  bool ByNvrtc = false;
};

/// Kernels has an entry for each of the analysis's. An edit that the user's files cannot take is
/// dropped, with the reason.
void relocate(Analysis &Results, const Embeddings &All,
              const std::vector<std::optional<CompiledKernel>> &Kernels);

} // namespace gpuopt
