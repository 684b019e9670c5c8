/// Makes a tuned program's edits in its sources, and takes back those that the program itself
/// shows to be wrong or slow.
#pragma once

#include "model/Analysis.h"
#include "toolchain/Patch.h"

namespace gpuopt {

/// The time in each kernel, by its name without parameters.
using KernelTimes = std::map<std::string, double>;

/// What only the user's own commands can do.
class UserProgram {
public:
  virtual ~UserProgram() = default;
  /// False if the user gave no way to build it. Nothing else is then called.
  virtual bool canRebuild() const = 0;
  /// Builds and tests the sources as they are. Returns what failed, or nothing.
  virtual std::string rebuildAndTest() = 0;
  /// Throws Error if the program fails.
  virtual KernelTimes time() = 0;
};

/// Sets Achieved, and Withdrawn for each kernel whose edit was taken back. Returns the changes that
/// stay. Throws Error, with the sources as they were, if the program does not build or pass its
/// test even without edits.
std::vector<ChangedFile> applyTuning(Analysis &Results, UserProgram &Program);

} // namespace gpuopt
