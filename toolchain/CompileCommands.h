/// Reads a compilation database, as CMake, Meson and Bear write it.
#pragma once

#include "support/Files.h"

#include <string>
#include <vector>

namespace gpuopt {

struct CompileCommand {
  Path Directory; ///< Absolute, as is File.
  Path File;
  std::vector<std::string> Arguments; ///< From the program's name on, and never empty.
};

constexpr size_t MaxDatabaseMebibytes = 512;

/// The entries in Text, which is the content of File. Throws Error if it is damaged.
std::vector<CompileCommand> parseCompileCommands(std::string_view Text, const Path &File);

/// Reads the file, or the compile_commands.json in the folder. Throws Error if it is missing,
/// damaged, without entries, larger than 512 MiB or nested more than 16 deep.
std::vector<CompileCommand> readCompileCommands(const Path &BuildFolderOrFile);

} // namespace gpuopt
