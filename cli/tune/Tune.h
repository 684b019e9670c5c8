/// `gpuopt tune`: records a program, searches for faster source, and writes it as a patch.
#pragma once

#include "cli/Commands.h"

namespace gpuopt {

struct TuneArguments {
  RunArguments Recording;
  std::optional<Path> From;
  std::string Allow = "rounding";
  std::vector<std::string> Parameters; ///< Each as NAME=16,32,64.
  std::vector<Path> OwnEdits;
  bool Apply = false;
  std::string Rebuild, Test;
};
int tune(const TuneArguments &Arguments);

} // namespace gpuopt
