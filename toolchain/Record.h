/// Adds a compiler's command to a compilation database that many compilers write at once.
#pragma once

#include "toolchain/Invocation.h"

namespace gpuopt {

/// Writes one entry for each source, in place of any with the same folder, source and output, and
/// drops recorded entries whose source is gone. Throws Error, and changes nothing, if the
/// database is damaged or cannot be written.
void record(const Invocation &Run, const Path &Database);

} // namespace gpuopt
