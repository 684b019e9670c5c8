/// The files in capsules/data/, whose names are checksums of their content.
#pragma once

#include "model/Capsule.h"
#include "support/Files.h"

namespace gpuopt {

/// Content is cut into chunks of this size, or an array's into as many of a slice's rows as fit.
/// Its name is the hash of the hashes of its chunks.
constexpr uint64_t ChunkBytes = 4 << 20;

/// Reads all files of a capsule that the recorder named, and throws Error if one is damaged. A
/// process reads each of them once.
void checkData(const Capsule &Saved, const Path &Folder);

} // namespace gpuopt
