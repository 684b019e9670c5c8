#include "cli/tune/ProgramSteps.h"

#include "cli/Commands.h"
#include "cli/Foreground.h"
#include "cli/Terminal.h"
#include "engine/GpuTurn.h"
#include "engine/WholeProgram.h"
#include "support/Symbols.h"
#include "toolchain/Words.h"

#include <fmt/core.h>

namespace gpuopt {

/// As in make, only a line that is written in the shell's language goes to one, exactly as given.
static int runLine(const std::string &Line) {
  print(stderr, "gpuopt: running " + Line + "\n");
  const bool NeedsShell =
      Line.find_first_of("|&;<>()$`*?~!\n") != std::string::npos || Line.find('=') < Line.find(' ');
  const Words Command =
      NeedsShell ? Words{"/bin/sh", "-c", Line} : splitWords(Line, Quoting::Shell);
  if (Command.empty())
    throw Error("--rebuild and --test need a command");
  return runInForeground(Command, {{"GPUOPT", "off"}}, OutputTo::StandardError);
}

std::string ProgramSteps::rebuildAndTest() {
  if (const int Status = runLine(Rebuild); Status != 0)
    return fmt::format("the build failed with status {}", Status);
  if (Test.empty())
    return "";
  const GpuTurn Turn;
  const int Status = runLine(Test);
  return Status == 0 ? "" : fmt::format("the test failed with status {}", Status);
}

KernelTimes ProgramSteps::time() {
  print(stderr, "gpuopt: timing the program\n");
  KernelTimes Times;
  for (const ProcessRecord &Process : timeKernels(Program, TimesSerially))
    for (const KernelRecord &Each : Process.Kernels)
      Times[displayName(Each.Symbol)] += totalUs(Each);
  if (Times.empty())
    throw Error("the program launched no kernel");
  return Times;
}

} // namespace gpuopt
