/// Learns from the program itself how it builds its kernels, as a Python program does when it runs.
#pragma once

#include "cli/Foreground.h"
#include "support/Files.h"

#include <optional>

namespace gpuopt {

/// Where a session's builds are logged, and the copies of its sources are kept.
Path sourcesFolder(const Path &Run, const std::string &Session);

/// Has Program log its builds in Folder, if it is linked with NVRTC, and any Python that it starts.
void addBuildLogging(Variables &Extra, const std::string &Program, const Path &Folder);

/// Makes a compilation database of the log, and returns its folder. Absent if nothing was built
/// whose source is at hand. A failure is printed, and costs only the sources.
std::optional<Path> collectBuilds(const Path &Folder);

} // namespace gpuopt
