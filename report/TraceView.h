/// The recorded timeline in the Trace Event format, which Perfetto and chrome://tracing open.
#pragma once

#include "support/Files.h"

#include <vector>

namespace gpuopt {

/// One process for each folder, with a track for each stream. Throws Error if a file is damaged.
std::string traceReport(const std::vector<Path> &ProcessFolders);

} // namespace gpuopt
