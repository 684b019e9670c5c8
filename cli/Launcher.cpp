#include "cli/Launcher.h"

#include "support/Installation.h"
#include "support/Subprocess.h"
#include "toolchain/Record.h"

#include <unistd.h>

#include <cstdio>
#include <cstring>
#include <fstream>

namespace gpuopt {
namespace fs = std::filesystem;

static std::string statusField(const Path &Process, std::string_view Name) {
  std::ifstream Status(Process / "status");
  for (std::string Line; std::getline(Status, Line);)
    if (Line.starts_with(Name))
      return Line.substr(Name.size());
  return "";
}

/// The folder of the outermost make, so that a recursive build has one database.
static Path folderOfBuild() {
  Path Folder = fs::current_path();
  long Makes = std::strtol(environmentVariable("MAKELEVEL").value_or("").c_str(), nullptr, 10);
  for (std::string Id = std::to_string(getppid()); Makes > 0 && !Id.empty();) {
    const Path Process = Path("/proc") / Id;
    if (const std::string Name = statusField(Process, "Name:\t");
        Name == "make" || Name == "gmake") {
      std::error_code Failed;
      if (const Path Working = fs::read_symlink(Process / "cwd", Failed); !Failed)
        Folder = Working;
      --Makes;
    }
    Id = statusField(Process, "PPid:\t");
  }
  return Folder;
}

static Path databaseFor(const LaunchArguments &Arguments) {
  const Path Chosen = Arguments.Build.value_or(environmentVariable("GPUOPT_DATABASE").value_or(""));
  const Path Whole = folderOfBuild() / Chosen;
  return Whole.extension() == ".json" ? Whole : Whole / "compile_commands.json";
}

int launch(const LaunchArguments &Arguments) {
  try {
    if (const Invocation Run = readInvocation(fs::current_path(), Arguments.Command);
        !Run.Sources.empty())
      record(Run, databaseFor(Arguments));
  } catch (const std::exception &Cause) {
    std::fprintf(stderr, "gpuopt: this compile command is not recorded: %s\n", Cause.what());
  }
  const std::vector<char *> Pointers = pointersTo(Arguments.Command);
  execvp(Pointers[0], Pointers.data());
  const int Code = errno;
  std::fprintf(stderr, "gpuopt: cannot start %s: %s\n", Pointers[0], std::strerror(Code));
  return Code == ENOENT ? 127 : 126;
}

int launchNvcc(std::vector<std::string> Arguments) {
  const Path Usual = findProgram("nvcc").value_or(findInToolkit("bin/nvcc").value_or("nvcc"));
  const std::string Nvcc = environmentVariable("GPUOPT_NVCC").value_or(Usual);
  std::error_code Ignored;
  if (fs::equivalent(findProgram(Nvcc).value_or(""), "/proc/self/exe", Ignored)) {
    std::fputs("gpuopt: GPUOPT_NVCC must name the real nvcc, not gpuopt-nvcc\n", stderr);
    return 126;
  }
  Arguments.insert(Arguments.begin(), Nvcc);
  return launch({.Command = std::move(Arguments)});
}

} // namespace gpuopt
