/// The subcommands that follow a report: fix, verify and diff. They return the exit status, or
/// throw Error.
#pragma once

#include "support/Files.h"

#include <optional>
#include <vector>

namespace gpuopt {

struct FixArguments {
  std::vector<std::string> Files;
  std::vector<std::string> Flags; ///< What follows "--".
  std::optional<Path> Build;
  std::optional<Path> Run;
  bool Unsafe = false;
  bool OnlyPrint = false;
};
int fix(const FixArguments &Arguments);

struct VerifyArguments {
  Path Run;
  std::vector<Path> Files;
  std::vector<std::string> Flags;
  std::optional<Path> Build;
  std::string Kernel;
  std::string NewName;
  std::string Grid, Block;
  std::optional<uint32_t> SharedBytes;
  std::vector<std::string> Values;  ///< Each as NAME=NUMBER.
  std::vector<std::string> Ignored; ///< Buffers that are not compared.
  std::optional<double> Rtol, Atol;
  std::string Allow; ///< The name of a FixClass, or empty.
  bool Thorough = false;
  bool Untimed = false;
  std::string Format = "text";
};
int verify(const VerifyArguments &Arguments);

struct DiffArguments {
  Path Old, New;
  std::optional<double> FailPercent;
  std::string Format = "text";
};
int diff(const DiffArguments &Arguments);

} // namespace gpuopt
