/// Runs edited programs beside the original, and compares each launch and what it leaves in memory.
#pragma once

#include "test/transforms/Attempts.h"

namespace gpuopt::test {

/// As "<<<4x2, 32x8, 0>>>".
std::string describe(const LaunchShape &Shape);

class Comparison {
public:
  /// Throws Error if the file does not compile.
  explicit Comparison(const Options &Asked);

  /// What the original launches at the observed size, by the name of the kernel.
  std::map<std::string, Launches> observe() const;

  /// Gives each its Outcome. Edits of different kernels share a compilation. Throws if the
  /// original faults.
  void judge(std::vector<Attempt *> All);

private:
  struct Expected {
    LaunchRecord Launch;
    std::map<std::string, std::vector<uint8_t>> Afterwards; ///< By the allocation's name.
  };
  /// By the name of the kernel.
  struct Findings {
    std::map<std::string, std::string> Faults;
    std::map<std::string, unsigned> Compared;
  };
  using Batch = std::map<std::string, Attempt *>;

  const std::vector<Expected> &expectedOf(size_t Driver, size_t SizeIndex);
  /// True if the driver launches a kernel that has changed.
  bool concerns(size_t Driver, SimulatedBuild &Build, const Batch &Edited) const;
  void compare(SimulatedBuild &Build, const Batch &Edited, size_t Driver, size_t SizeIndex,
               Findings &Into);
  void judge(const Batch &Edited, const SourceEdit &Edit);

  const Options &Asked;
  SimulatedBuild Original;
  std::map<std::pair<size_t, size_t>, std::vector<Expected>> Expectations;
};

} // namespace gpuopt::test
