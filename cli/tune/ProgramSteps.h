/// Runs the user's commands for `tune --apply`.
#pragma once

#include "engine/tune/Applying.h"

namespace gpuopt {

class ProgramSteps : public UserProgram {
public:
  /// Rebuild and Test are command lines, and may be empty.
  ProgramSteps(std::string Rebuild, std::string Test, std::vector<std::string> Program,
               bool TimesSerially)
      : Rebuild(std::move(Rebuild)), Test(std::move(Test)), Program(std::move(Program)),
        TimesSerially(TimesSerially) {}

  bool canRebuild() const override { return !Rebuild.empty(); }
  std::string rebuildAndTest() override;
  KernelTimes time() override;

private:
  std::string Rebuild, Test;
  std::vector<std::string> Program;
  bool TimesSerially;
};

} // namespace gpuopt
