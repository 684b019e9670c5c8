/// Runs a program of the user's in our own terminal.
#pragma once

#include <map>
#include <string>
#include <vector>

namespace gpuopt {

using Variables = std::map<std::string, std::string>;

enum class OutputTo : uint8_t { StandardOutput, StandardError };

/// Returns its status as a shell would. Throws Error if it cannot be started.
int runInForeground(const std::vector<std::string> &Command, const Variables &Extra,
                    OutputTo Stream = OutputTo::StandardOutput);

} // namespace gpuopt
