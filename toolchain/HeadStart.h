/// Reads and compiles a small project's kernels while its program is still running.
#pragma once

#include "support/Foreseen.h"
#include "toolchain/OwnCompiler.h"
#include "toolchain/ParsedSource.h"

namespace gpuopt {

/// What was not foreseen, or has failed, is the caller's to do: Ctrl-C for the program may have
/// reached these jobs too. No result may outlive this object.
class HeadStart {
public:
  /// Starts nothing unless there are cores to spare for every file that defines a kernel. A lone
  /// such file is sure to be wanted, so it is also parsed for edits, and compiled.
  explicit HeadStart(const std::vector<ScanCommand> &Commands, unsigned Cores = Compiler::cores());

  /// Gives the unit's file.
  std::optional<Path> scan(const ScanRequest &Request);
  /// Null if there is none.
  std::unique_ptr<ParsedSource> parse(const ScanRequest &Source,
                                      const std::vector<ScanRequest> &Others);
  /// Writes Cubin, and returns what compiling it took.
  std::optional<Seconds> compile(const ScanCommand &Command, const std::string &Architecture,
                                 const Path &Cubin);

private:
  void startOnLoneFile(const ScanCommand &Command);

  Compiler Tools;
  Foreseen<Path> Units;
  Foreseen<std::unique_ptr<ParsedSource>> Parsed;
  Foreseen<std::pair<Path, Seconds>> Cubins;
};

} // namespace gpuopt
