/// Which of a project's compilations use a kernel or a file, as far as their text shows. It takes
/// every #include to be compiled, and reads comments as code, so it may give too many.
#pragma once

#include "toolchain/IncludeGraph.h"

namespace gpuopt {

class SourceIndex {
public:
  explicit SourceIndex(std::vector<ScanCommand> Commands) : Commands(std::move(Commands)) {}

  const std::vector<ScanCommand> &commands() const { return Commands; }
  /// A command's source and headers, by real path. Commands are given by their index.
  const std::set<Path> &readBy(size_t Command);
  std::set<size_t> readersOf(const Path &File);
  /// Those that read the kernel's definition, or declare or launch it without one of their own.
  std::set<size_t> usersOf(const std::string &Symbol, const Path &DefinedIn);
  /// True if File declares, defines or launches a function with the kernel's name.
  bool names(const Path &File, const std::string &Symbol);

private:
  const std::string &textOf(const Path &File);

  std::vector<ScanCommand> Commands;
  IncludeGraph Graph;
  std::map<size_t, std::set<Path>> Reads;
  std::map<Path, std::string> Texts;
};

} // namespace gpuopt
