#include "toolchain/OwnCompiler.h"

#include "support/Installation.h"
#include "toolchain/NvrtcCommand.h"
#include "toolchain/Request.h"
#include "toolchain/Words.h"

namespace gpuopt {

/// The database may come from another machine, and nvcc_wrapper takes no -cubin.
static Path compilerOf(const ScanCommand &Command) {
  std::error_code Ignored;
  const bool IsUsable = Command.Program.filename() != "nvcc_wrapper" &&
                        Command.Program.has_parent_path() &&
                        std::filesystem::exists(Command.Directory / Command.Program, Ignored);
  if (IsUsable || Command.Compiler != "nvcc")
    return Command.Program;
  return findInToolkit("bin/nvcc").value_or("nvcc");
}

static Words invocationOf(const ScanCommand &Command, const std::string &Architecture,
                          const Path &Cubin) {
  if (namesNvrtc(Command.Program))
    return nvrtcInvocation(Command, Architecture, Cubin);
  Words Run{compilerOf(Command)};
  Run.insert(Run.end(), Command.OwnOptions.begin(), Command.OwnOptions.end());
  if (Command.Compiler == "nvcc") {
    const std::string Virtual = virtualArchitecture(Command, Architecture);
    Run.push_back("-gencode=arch=compute" + Virtual.substr(Virtual.find('_')) +
                  ",code=" + Architecture);
    Run.insert(Run.end(), {"-cubin", "-Xptxas=-v", "-x", "cu"});
  } else {
    if (Command.Toolkit)
      Run.push_back("--cuda-path=" + Command.Toolkit->string());
    Run.insert(Run.end(), {"--cuda-gpu-arch=" + Architecture, "--cuda-device-only", "-c",
                           "-Xcuda-ptxas", "-v", "-x", "cuda"});
  }
  Run.insert(Run.end(), {Command.File, "-w", "-o", Cubin});
  return Run;
}

std::string compileToCubin(const ScanCommand &Command, const std::string &Architecture,
                           const Path &Cubin, Seconds Limit) {
  // A compiler that is killed leaves its temporary files, so they go where the cubin does.
  Words Run{"env", "-C", Command.Directory, "TMPDIR=" + Cubin.parent_path().string()};
  std::ranges::move(invocationOf(Command, Architecture, Cubin), std::back_inserter(Run));
  Subprocess Child(Run);
  const std::string Output = Child.finish(Limit);
  return Output + Child.diagnostics();
}

Seconds timeCompiling(const ScanCommand &Command, const std::string &Architecture,
                      const Path &Cubin) {
  constexpr Seconds Limit{1800};
  const auto Start = std::chrono::steady_clock::now();
  compileToCubin(Command, Architecture, Cubin, Limit);
  return std::chrono::steady_clock::now() - Start;
}

ScanCommand withLineInfo(ScanCommand Command) {
  if (!Command.DeviceDebug)
    Command.OwnOptions.emplace_back("-lineinfo");
  return Command;
}

} // namespace gpuopt
