/// Carries an edit over from the copy of an embedded source to the user's own files.
#pragma once

#include "model/Edit.h"
#include "model/Unit.h"
#include "toolchain/Embedding.h"

namespace gpuopt {

/// What an edit does to the launches of one kernel.
struct KernelRelaunch {
  KernelSource Kernel;
  std::vector<LaunchChange> Changes;
};

/// Why the launches of a kernel in Source cannot be rewritten. Empty if they can.
std::string launchObstacle(const EmbeddedSource &Source, const std::string &Symbol);

/// Edit was made for Source's copy. Throws Error, with the reason, if it has no such counterpart.
SourceEdit hostEditOf(const Embeddings &All, const EmbeddedSource &Source, SourceEdit Edit,
                      const std::vector<KernelRelaunch> &Launches);

} // namespace gpuopt
