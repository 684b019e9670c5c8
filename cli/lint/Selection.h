/// Turns the files, folders and patterns on the command line into commands to scan.
#pragma once

#include "cli/lint/Lint.h"
#include "toolchain/Translate.h"

#include <set>

namespace gpuopt {

struct Selection {
  std::vector<ScanCommand> Commands;
  /// Files that were named and have no command: headers, checked through what includes them.
  std::set<Path> Headers;
  /// The database's other commands, if there are such headers.
  std::vector<ScanCommand> Includers;
  std::vector<Note> Failures; ///< Arguments that match nothing.
};

/// Throws Error if there is neither a file nor a usable database.
Selection selectFiles(const LintArguments &Arguments);

} // namespace gpuopt
