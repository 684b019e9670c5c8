/// Writes edited sources so that no failure leaves one damaged.
#pragma once

#include "toolchain/Patch.h"

namespace gpuopt {

/// Writes every new text beside its file, with that file's mode and owner, before it replaces any.
/// A file with several hard links is then written in place.
/// Throws Error if a file is read-only, or has changed since it was read.
void writeChanges(const std::vector<ChangedFile> &Changes);

} // namespace gpuopt
