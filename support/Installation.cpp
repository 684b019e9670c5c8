#include "support/Installation.h"

#include <dlfcn.h>
#include <link.h>

#include <algorithm>
#include <cstdlib>
#include <sstream>

namespace gpuopt {
namespace fs = std::filesystem;

std::string_view version() { return GPUOPT_VERSION; }

std::optional<std::string> environmentVariable(const char *Name) {
  const char *Value = std::getenv(Name);
  return Value && *Value ? std::optional<std::string>(Value) : std::nullopt;
}

static Path findPrivateFolder() {
  Dl_info Symbol;
  void *Map = nullptr;
  dladdr1(reinterpret_cast<void *>(&findPrivateFolder), &Symbol, &Map, RTLD_DL_LINKMAP);
  const char *Library = Map ? static_cast<link_map *>(Map)->l_name : "";
  std::error_code Ignored;
  const Path Folder = fs::canonical(*Library ? Library : "/proc/self/exe", Ignored).parent_path();
  return Folder.filename() == "bin" ? Folder.parent_path() / "lib/gpuopt" : Folder;
}

Path privateFolder() {
  // Never destroyed: the recorder asks while the user's process exits.
  static const Path *Folder = new Path(findPrivateFolder());
  return *Folder;
}

std::vector<Path> cudaToolkits() {
  std::vector<Path> Roots;
  std::error_code Failed;
  auto Consider = [&](const Path &Candidate) {
    const Path Root = fs::canonical(Candidate, Failed);
    if (!Failed && std::ranges::find(Roots, Root) == Roots.end())
      Roots.push_back(Root);
  };
  Consider(environmentVariable("CUDA_HOME").value_or(""));
  Consider(environmentVariable("CUDA_PATH").value_or(""));
  std::istringstream Search(environmentVariable("PATH").value_or(""));
  for (std::string Folder; std::getline(Search, Folder, ':');)
    if (const Path Assembler = fs::canonical(Path(Folder) / "ptxas", Failed); !Failed)
      Consider(Assembler.parent_path().parent_path());
  Consider(environmentVariable("CONDA_PREFIX").value_or(""));
  Consider("/usr/local/cuda");
  Consider(GPUOPT_CUDA_ROOT);
  return Roots;
}

std::optional<Path> findInToolkit(const Path &Relative) {
  std::error_code Ignored;
  for (const Path &Root : cudaToolkits())
    if (fs::exists(Root / Relative, Ignored))
      return Root / Relative;
  return std::nullopt;
}

} // namespace gpuopt
