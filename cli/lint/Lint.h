/// gpuopt lint: the static findings of source files, as a gate that needs no GPU.
#pragma once

#include "report/Diagnostics.h"
#include "support/Files.h"

#include <optional>
#include <vector>

namespace gpuopt {

struct LintArguments {
  std::vector<std::string> Files; ///< Files, folders or patterns.
  std::vector<std::string> Flags; ///< What follows "--".
  std::optional<Path> Build;
  std::string Format = "text";
  std::optional<Path> Output;
  std::optional<Path> Sarif;
  std::optional<Path> Config;
  std::optional<Path> Baseline;
  std::optional<Path> NewBaseline;
  std::optional<std::string> ChangedSince;
  bool ShowResources = false;
  bool ShowDoubtful = false;
  bool SkipUnlisted = false; ///< A file that no command of the database reads is then no failure.
  unsigned Jobs = 0;         ///< Zero for one on each core.
  double TimeoutSeconds = 600;
};

/// The findings that the configuration and the comments leave, with real paths. Throws Error.
GateResult checkSources(const LintArguments &Arguments);

/// Returns the exit status, or throws Error.
int lint(const LintArguments &Arguments);

} // namespace gpuopt
