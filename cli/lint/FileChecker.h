/// Has gpuopt-compile read one file, in a process whose crash or hang costs only that file.
#pragma once

#include "model/Analysis.h"
#include "support/Subprocess.h"
#include "toolchain/Translate.h"

#include <set>

namespace gpuopt {

/// For some files, another that is read in its place.
using DraftFiles = std::map<std::string, std::string>;

/// The kernels with their findings. All paths are real. Each edit holds for Others too, and has no
/// diff. Throws Error with the cause.
std::vector<KernelReport> checkFile(const ScanCommand &Command, Seconds Limit,
                                    const std::vector<ScanCommand> &Others = {},
                                    const DraftFiles &Drafts = {});

/// The real paths of the file and all that it includes. Throws Error with the cause.
std::set<Path> filesReadBy(const ScanCommand &Command, Seconds Limit);

} // namespace gpuopt
