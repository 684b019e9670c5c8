/// Scans a small project's kernels while its program is still running.
#pragma once

#include "toolchain/Compiler.h"
#include "toolchain/Translate.h"

namespace gpuopt {

class HeadStart {
public:
  /// Starts nothing unless there are cores to spare for every file that defines a kernel.
  explicit HeadStart(const std::vector<ScanCommand> &Commands);

  /// The unit from here if Request was foreseen and its scan went well, or else from Otherwise.
  /// It must not outlive either.
  std::future<Path> scan(const ScanRequest &Request, Compiler &Otherwise);

private:
  Compiler Tools;
  std::map<std::string, std::future<Path>> ByRequest;
};

} // namespace gpuopt
