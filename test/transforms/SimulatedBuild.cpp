#include "test/transforms/SimulatedBuild.h"

#include "support/Installation.h"
#include "support/Subprocess.h"

#include <dlfcn.h>
#include <fmt/core.h>

namespace gpuopt::test {
namespace {

using Words = std::vector<std::string>;
constexpr Seconds CompileLimit{600};

/// The build leaves the header and a link to Clang here.
Path partsFolder() { return privateFolder().parent_path().parent_path() / "test/transforms"; }

Words joined(Words First, const Words &Second) {
  First.insert(First.end(), Second.begin(), Second.end());
  return First;
}

Words namesOfDrivers(const std::string &Source) {
  constexpr std::string_view Start = "void run";
  Words Names;
  for (const std::string_view Line : linesOf(Source))
    if (Line.starts_with(Start))
      Names.emplace_back(Line.substr(0, Line.find('(')).substr(Start.find(' ') + 1));
  return Names;
}

} // namespace

Words lightFlags(const Words &More) {
  return joined({"-std=c++17", "-nocudainc", "-isystem", partsFolder(), "-include",
                 "simulated_cuda.h", "-O1"},
                More);
}

SimulatedBuild::SimulatedBuild(const Path &File, const std::vector<ChangedFile> &Changes,
                               const Words &Flags) {
  const std::optional<Path> Library = findInToolkit("nvvm/libdevice");
  if (!Library)
    throw Error("no CUDA toolkit was found. Set CUDA_HOME.");
  const Path Toolkit = Library->parent_path().parent_path();
  // Whether a product is fused with a sum must not depend on the code round it.
  Words Command = joined({std::filesystem::canonical(partsFolder() / "clang"), "-xcuda", File, "-w",
                          "--cuda-path=" + Toolkit.string(), "--cuda-gpu-arch=sm_90", "-isystem",
                          Toolkit / "include", "-ffp-contract=off"},
                         lightFlags(Flags));
  for (const ChangedFile &Each : Changes) {
    const Path Draft = Scratch.path() / std::to_string(Command.size());
    writeFile(Draft, Each.After);
    Command = joined(
        Command, {"-Xclang", "-remap-file", "-Xclang", Each.File.string() + ";" + Draft.string()});
  }
  Ptx = Subprocess(joined(Command, {"--cuda-device-only", "-S", "-o", "-"})).finish(CompileLimit);

  // Given a binary, the host code registers its kernels' names. For a toolkit before 9.2, it passes
  // each argument with its size and offset.
  const Path Binary = Scratch.path() / "empty";
  const Path Object = Scratch.path() / "host.o";
  const Path Host = Scratch.path() / "host.so";
  writeFile(Binary, "");
  Subprocess(
      joined(Command, {"--cuda-host-only", "-O0", "-fPIC", "-fno-exceptions", "-funwind-tables",
                       "-c", "-o", Object, "-Xclang", "-target-sdk-version=9.0", "-Xclang",
                       "-fcuda-include-gpubinary", "-Xclang", Binary}))
      .finish(CompileLimit);
  Subprocess({Command.front(), "-shared", Object, "-o", Host}).finish(CompileLimit);
  void *Loaded = dlopen(Host.c_str(), RTLD_NOW);
  if (!Loaded)
    throw Error(dlerror());
  for (const std::string &Name : namesOfDrivers(readFile(File)))
    if (void *Found = dlsym(Loaded, fmt::format("_Z{}{}ii", Name.size(), Name).c_str()))
      Drivers.push_back({Name, reinterpret_cast<void (*)(int, int)>(Found)});
}

std::string SimulatedBuild::ptxOf(const std::string &Symbol) const {
  constexpr std::string_view Ending = "\n}\n";
  std::string Kept;
  size_t Copied = 0;
  for (size_t At = 0; (At = Ptx.find(".entry ", At)) != std::string::npos;) {
    const size_t Start = Ptx.rfind('\n', At) + 1;
    const bool IsWanted = std::string_view(Ptx).substr(At).starts_with(".entry " + Symbol + "(");
    At = Ptx.find(Ending, At) + Ending.size();
    Kept += Ptx.substr(Copied, (IsWanted ? At : Start) - Copied);
    Copied = At;
  }
  return withoutComments(Kept + Ptx.substr(Copied));
}

const sim::Program &SimulatedBuild::programOf(const std::string &Symbol) {
  std::unique_ptr<sim::Program> &Known = Programs[Symbol];
  if (!Known)
    Known = std::make_unique<sim::Program>(ptxOf(Symbol));
  return *Known;
}

} // namespace gpuopt::test
