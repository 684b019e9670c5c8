/// Runs a test's host code, and the kernels that it launches in the simulator.
#pragma once

#include "analyzers/Relaunch.h"
#include "test/transforms/Options.h"
#include "test/transforms/SimulatedBuild.h"

#include <functional>

namespace gpuopt::test {

/// A buffer of the test's, or a device variable.
struct Allocation {
  std::string Name;
  uint64_t Address = 0; ///< In this process. A buffer has the same one in every execution.
  size_t Bytes = 0;
  char Kind = 'u'; ///< 'f' for floats, and 's' or 'u' for integers.
  size_t ElementBytes = 1;

  uint8_t *data() const;
};

struct LaunchRecord {
  std::string Symbol;
  LaunchShape Shape;
  std::vector<uint8_t> Arguments;
  std::vector<Allocation> Buffers;
};
using Launches = std::vector<LaunchRecord>;

/// Calls the driver, and OnLaunch for each launch that it makes. Buffers are left as zeros unless
/// they are to be Seeded.
void execute(const SimulatedBuild::Driver &Driver, Size At, bool Seeded,
             const std::function<void(LaunchRecord &)> &OnLaunch);

/// Call it from OnLaunch. Adds the kernel's variables to the launch's buffers, and returns the
/// names of those that atomics changed. Throws Error if the kernel faults.
std::set<std::string> simulate(const sim::Program &Kernel, LaunchRecord &Launch);

} // namespace gpuopt::test
