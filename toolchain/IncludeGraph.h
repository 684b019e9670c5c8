/// Follows the #include lines of a project's own files, as text and without a compiler.
#pragma once

#include "toolchain/Translate.h"

#include <map>
#include <set>

namespace gpuopt {

class IncludeGraph {
public:
  /// The source and its headers, by real path. It takes every #include to be compiled, and misses
  /// one that a macro names.
  std::set<Path> readBy(const ScanCommand &Command);

private:
  const std::vector<std::string> &includesOf(const Path &File);

  std::map<Path, std::vector<std::string>> Includes;
};

} // namespace gpuopt
