/// A new file that is written piece by piece, with no buffer that a kill could lose.
#pragma once

#include "support/Files.h"

namespace gpuopt::record {

/// Every method throws Error with the path and the system's reason.
class OutputFile {
public:
  explicit OutputFile(Path File);
  OutputFile(const OutputFile &) = delete;
  OutputFile &operator=(const OutputFile &) = delete;
  ~OutputFile();

  void append(std::string_view Content);
  /// Leaves a hole, which takes no room on most file systems.
  void appendZeros(uint64_t Count);
  uint64_t size() const { return Bytes; }

private:
  [[noreturn]] void fail() const;

  Path File;
  int Descriptor;
  uint64_t Bytes = 0;
};

} // namespace gpuopt::record
