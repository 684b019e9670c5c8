/// Enters a user's own edited copy of a file in the search.
#pragma once

#include "engine/search/KernelVersions.h"

namespace gpuopt {

/// Copy stands in for the kernel's source if it has that file's name, and else for the file that
/// defines the kernel. Absent if it does not name the kernel.
std::optional<Proposal> ownEditOf(const Path &Copy, const KernelVersions::Subject &About,
                                  FixClass Allow, Builder &Compilers);

} // namespace gpuopt
