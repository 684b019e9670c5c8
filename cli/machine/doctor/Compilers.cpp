/// Checks gpuopt's own parts and Clang, by compiling a small kernel with them.
#include "cli/machine/doctor/Checkup.h"
#include "model/Scan.h"
#include "report/UserText.h"
#include "rules/Wording.h"
#include "support/Installation.h"
#include "support/Json.h"
#include "support/Subprocess.h"

#include <fmt/core.h>

#include <future>

namespace gpuopt::checkup {
namespace {

using enum State;

constexpr Seconds CompileLimit{120};
constexpr const char *Kernel = "__global__ void fill(float *Out) { Out[threadIdx.x] = 1; }\n";
constexpr const char *GetClang =
    "Install Clang 22 (Debian's clang-22 and clang-tools-22, or conda-forge's clangxx=22). "
    "Programs that nvcc builds do not need it";

/// The first line with an error. Those before it may only say which file included which.
std::string gistOf(const Error &Cause) {
  const std::vector<std::string_view> Lines = linesOf(Cause.what());
  const auto Gist = std::ranges::find_if(
      Lines, [](std::string_view Line) { return Line.find("error") != std::string_view::npos; });
  return abbreviate(Gist != Lines.end() ? *Gist : Lines.at(0), 300);
}

Check checkInstallation() {
  std::vector<std::string> Missing;
  for (const Path &Part : {compilerPath(), replayerPath(), recorderPath(), pluginPath()})
    if (std::error_code Ignored; !std::filesystem::exists(Part, Ignored))
      Missing.push_back(Part.filename());
  if (!Missing.empty())
    return {"installation", Failed,
            fmt::format("{} lacks {}", privateFolder().string(), listed(Missing)),
            "Install gpuopt again, and keep its bin and lib folders together"};
  return {"installation", Ok,
          fmt::format("gpuopt {} has its parts in {}", version(), privateFolder().string())};
}

Check checkScanner(const Toolkit *Used, const Path &Source) {
  if (!Used)
    return {"scanner", Skipped, "it takes a toolkit"};
  try {
    const Path Request = Source.parent_path() / "request.json";
    writeJson(
        Request,
        ScanRequest{.Directory = Source.parent_path(),
                    .Build = {.Source = Source, .Compiler = "nvcc", .Architecture = "sm_75"}});
    Subprocess({compilerPath(), "scan", Request, Source.parent_path() / "unit"})
        .finish(CompileLimit);
    return {"scanner", Ok, "it reads CUDA with this toolkit's headers"};
  } catch (const Error &Cause) {
    return {"scanner", Failed, "it cannot read a small kernel: " + gistOf(Cause),
            "It needs all of the toolkit's headers, cuRAND's too, and those of g++"};
  }
}

/// The check, and the program if it is Clang 22.
std::pair<Check, std::string> findClang() {
  std::string Other = "neither clang++-22 nor clang++ is on PATH";
  for (const char *Name : {"clang++-22", "clang++"}) {
    try {
      std::string Version = Subprocess({Name, "-dumpversion"}).finish(CompileLimit);
      Version = Version.substr(0, Version.find('\n'));
      const std::string Message = fmt::format("{} is Clang {}", Name, Version);
      if (Version.starts_with("22."))
        return {{"clang", Ok, Message}, Name};
      Other = Message + ", and the plugin fits only Clang 22";
    } catch (const Error &) { // Try the next name.
    }
  }
  return {{"clang", Warning, Other, GetClang}, ""};
}

Check checkPlugin(const std::string &Clang, const Toolkit *Used, const Path &Source) {
  if (Clang.empty() || !Used)
    return {"plugin", Skipped, "it takes Clang 22 and a toolkit"};
  const Path Object = Source.parent_path() / "checkup.o";
  try {
    Subprocess({Clang, "-O2", "-w", "--cuda-gpu-arch=sm_75", "--cuda-path=" + Used->Root,
                "-fplugin=" + pluginPath().string(), "-c", Source, "-o", Object})
        .finish(CompileLimit);
    if (readFile(Object).find("gpuopt_register_unit") == std::string::npos)
      throw Error("the plugin left nothing in the object file");
    return {"plugin", Ok, fmt::format("{} builds a kernel with {}", Clang, pluginPath().string())};
  } catch (const Error &Cause) {
    return {"plugin", Warning, fmt::format("{} fails with it: {}", Clang, gistOf(Cause)),
            "Build gpuopt with this very Clang, and use a complete toolkit"};
  }
}

} // namespace

Checks checkCompilers(const Toolkit *Used) {
  const auto [Clang, Program] = findClang();
  try {
    const TemporaryFolder Folder;
    const Path Source = Folder.path() / "checkup.cu";
    writeFile(Source, Kernel);
    std::future<Check> Scanner = std::async(std::launch::async, checkScanner, Used, Source);
    const Check Plugin = checkPlugin(Program, Used, Source);
    return {checkInstallation(), Scanner.get(), Clang, Plugin};
  } catch (const Error &Cause) {
    return {checkInstallation(),
            {"scanner", Failed, Cause.what(), "Set TMPDIR to a writable folder"},
            Clang,
            {"plugin", Skipped, "it takes a writable TMPDIR"}};
  }
}

} // namespace gpuopt::checkup
