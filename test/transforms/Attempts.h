/// Asks transforms for their edits of a file's kernels, one transform after another.
#pragma once

#include "test/transforms/Execution.h"

namespace gpuopt::test {

/// One kernel after one or more proposals.
struct Attempt {
  std::string Kernel;
  std::vector<Proposal> Steps;
  SourceEdit Edit;     ///< Of the files as they are on disk.
  std::string Outcome; ///< Of its simulation.
  bool Failed = false;

  bool isRefused() const { return !Steps.back().Refusal.empty(); }
  FixClass fixClass() const;
  std::vector<LaunchChange> launchChanges() const;
};

struct KernelAttempts {
  std::string Name;
  std::optional<Observed> Seen;
  std::vector<Attempt> Attempts;
};

/// Seen holds what the host code launched, by the name of the kernel.
std::vector<KernelAttempts> attemptsOf(const Options &Asked,
                                       const std::map<std::string, Launches> &Seen);

} // namespace gpuopt::test
