/// Compares and matches the paths of source files.
#pragma once

#include "support/Files.h"

#include <optional>

namespace gpuopt {

/// Absolute and without links, so that one file has one name. It need not exist.
Path realPath(const Path &File);

/// Nothing unless File lies under Folder.
std::optional<Path> pathWithin(const Path &Folder, const Path &File);

/// The nearest folder above File that holds Name.
std::optional<Path> nearestFolderWith(const Path &File, const Path &Name);

/// Whether Pattern matches File or a folder above it. `*`, `?` and `[...]` stay within one name,
/// and `**` stands for any number of folders.
bool matchesPattern(const Path &Pattern, const Path &File);

} // namespace gpuopt
