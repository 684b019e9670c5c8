/// Asks Git which files have changed.
#pragma once

#include "support/Files.h"

#include <set>

namespace gpuopt {

/// The real paths of the files in Folder's repository that differ from the last commit that Ref and
/// HEAD share, with those that are not committed or not yet added. Throws Error if Git fails.
std::set<Path> changedSince(const std::string &Ref, const Path &Folder);

} // namespace gpuopt
