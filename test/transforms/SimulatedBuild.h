/// Compiles a test's device code for the simulator, and its host code for this process.
#pragma once

#include "analyzers/simulator/Program.h"
#include "toolchain/Patch.h"

#include <memory>

namespace gpuopt::test {

/// Clang's options for a file that is read with simulated_cuda.h for CUDA's headers.
std::vector<std::string> lightFlags(const std::vector<std::string> &More);

class SimulatedBuild {
public:
  /// Changed files are read in place of those on disk. Throws Error with the compiler's message.
  SimulatedBuild(const Path &File, const std::vector<ChangedFile> &Changes,
                 const std::vector<std::string> &Flags);

  /// A host function `void runSomething(int, int)`.
  struct Driver {
    std::string Name;
    void (*Call)(int, int);
  };
  const std::vector<Driver> &drivers() const { return Drivers; }

  /// The module with only this one of its kernels.
  std::string ptxOf(const std::string &Symbol) const;
  const sim::Program &programOf(const std::string &Symbol);

private:
  TemporaryFolder Scratch;
  std::string Ptx;
  std::vector<Driver> Drivers;
  std::map<std::string, std::unique_ptr<sim::Program>> Programs;
};

} // namespace gpuopt::test
