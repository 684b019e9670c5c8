/// `gpuopt estimate`: time, roofline and speedups from a model of a card.
#pragma once

#include "support/Files.h"

#include <optional>
#include <vector>

namespace gpuopt {

struct EstimateArguments {
  Path File;
  std::optional<Path> Build;
  std::optional<Path> Run;
  std::string Gpu;
  std::string Kernel;
  std::string Grid, Block;
  std::optional<unsigned> SharedBytes;
  std::vector<std::string> Values; ///< As NAME=NUMBER.
  std::string Compiler;            ///< "clang", "nvcc", or empty to go by Flags.
  std::string Format;
  std::optional<Path> Output;
  std::vector<std::string> Flags;
};
int estimate(const EstimateArguments &Arguments);

} // namespace gpuopt
