/// A source that gpuopt-compile has read and keeps in memory, so that edits can be asked for.
#pragma once

#include "model/Transform.h"
#include "support/Subprocess.h"
#include "toolchain/Compiler.h"

#include <mutex>

namespace gpuopt {

class ParsedSource {
public:
  /// Reads Source, and waits for that. Throws Error if Clang cannot.
  ParsedSource(const ScanRequest &Source, const std::vector<ScanRequest> &Others, Compiler &Tools);

  const Path &unitFile() const { return UnitFile; }
  /// Request's own files are not looked at. Any thread may call it.
  std::vector<Proposal> propose(const TransformRequest &Request);

private:
  Compiler &Tools;
  Path UnitFile;
  std::mutex Lock;
  std::optional<Subprocess> Reader;
};

} // namespace gpuopt
