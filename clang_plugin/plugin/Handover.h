/// Carries units from a file's device compilations to its host compilation, which runs last.
///
/// Anything added to the device module could change the user's kernels, so units wait in side
/// files, in a private folder that is named after the compiler driver's process.
#pragma once

#include "support/Files.h"

#include <vector>

namespace gpuopt {

class Handover {
public:
  /// Compilation is the same for all the passes over one file, and differs between files.
  explicit Handover(std::string_view Compilation);

  /// Returns the file that now holds Bytes.
  Path leave(std::string_view Architecture, std::string_view Bytes) const;
  /// Returns what was left, and removes it.
  std::vector<std::string> collect() const;

private:
  Path Folder;
};

} // namespace gpuopt
