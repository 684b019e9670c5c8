#include "cli/Commands.h"
#include "cli/Terminal.h"
#include "support/Installation.h"
#include "support/Subprocess.h"

#include <fmt/core.h>

namespace gpuopt {

int env() {
  // Clang hands the name after -fplugin= to dlopen, which searches LD_LIBRARY_PATH.
  print(stdout, fmt::format("export PATH={}\"${{PATH:+:$PATH}}\"\n"
                            "export LD_LIBRARY_PATH={}\"${{LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}}\"\n"
                            "export GPUOPT_PLUGIN={}\n",
                            shellWord(commandPath().parent_path().string()),
                            shellWord(privateFolder().string()), shellWord(pluginPath().string())));
  return 0;
}

} // namespace gpuopt
