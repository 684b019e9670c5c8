/// The subcommands about the machine, and those that stand in for Starlight. They return the exit
/// status, or throw Error.
#pragma once

#include "support/Files.h"

#include <optional>

namespace gpuopt {

struct DoctorArguments {
  std::string Format = "text";
  bool Probe = false; ///< Be the child process that talks to the driver.
};
int doctor(const DoctorArguments &Arguments);

struct MonitorArguments {
  std::optional<std::string> Listen;
  std::string Format; ///< Empty for text, or for no output beside Listen.
  double IntervalSeconds = 1;
  std::optional<unsigned> Count;
};
int monitor(const MonitorArguments &Arguments);

int makefile(const Path &File);

struct StarlightArguments {
  std::optional<Path> Build;
};
int starlight(const StarlightArguments &Arguments);

} // namespace gpuopt
