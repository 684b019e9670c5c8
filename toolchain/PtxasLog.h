/// Reads what `ptxas -v` prints.
#pragma once

#include <map>
#include <string>
#include <string_view>

namespace gpuopt {

struct KernelUsage {
  unsigned Registers = 0;
  unsigned SharedBytes = 0;
  unsigned StackBytes = 0;
  unsigned SpillBytes = 0;  ///< Stored.
  unsigned ReloadBytes = 0; ///< Of spills.
};

/// By the portable name of each kernel.
using UsageTable = std::map<std::string, KernelUsage>;

UsageTable parseUsage(std::string_view Log);

} // namespace gpuopt
