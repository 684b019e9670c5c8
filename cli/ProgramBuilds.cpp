#include "cli/ProgramBuilds.h"

#include "cli/Terminal.h"
#include "support/Installation.h"
#include "support/Subprocess.h"
#include "toolchain/Embedding.h"
#include "toolchain/UnitFinder.h"

#include <fstream>

namespace gpuopt {

constexpr Seconds CollectLimit{120};
constexpr size_t HeadBytes = 4 << 20;

Path sourcesFolder(const Path &Run, const std::string &Session) {
  return Run / "sources" / hashOf(Session);
}

/// Whether to preload the log of NVRTC. A program names its libraries near the start of its file.
/// AddressSanitizer refuses to start behind a preloaded library.
static bool takesNvrtcLog(const std::string &Program) {
  std::string Start(HeadBytes, '\0');
  std::ifstream(Program, std::ios::binary).read(Start.data(), HeadBytes);
  return Start.starts_with("\177ELF") && Start.find("libnvrtc.so") != std::string::npos &&
         Start.find("libasan.so") == std::string::npos;
}

void addBuildLogging(Variables &Extra, const std::string &Program, const Path &Folder) {
  const auto PutFirst = [&](const char *List, const std::string &Entry) {
    const std::optional<std::string> Others = environmentVariable(List);
    Extra[List] = Entry + (Others ? ":" + *Others : "");
  };
  PutFirst("PYTHONPATH", privateFolder() / "python/site");
  if (takesNvrtcLog(Program))
    PutFirst("LD_PRELOAD", privateFolder() / "libgpuopt-nvrtc-log.so");
  Extra["GPUOPT_BUILD_LOG"] = Folder;
}

/// The program's own Python, which knows all the syntax that its files use.
static std::string interpreterIn(const Path &Folder) {
  for (const Path &File : std::filesystem::directory_iterator(Folder))
    if (File.extension() == ".interpreter" && std::filesystem::exists(readFile(File)))
      return readFile(File);
  return "python3";
}

std::optional<Path> collectBuilds(const Path &Folder) {
  try {
    if (!std::filesystem::exists(Folder))
      return std::nullopt;
    Subprocess({interpreterIn(Folder), "-BES", privateFolder() / "python/collect", Folder})
        .finish(CollectLimit);
    if (std::filesystem::exists(Folder / "compile_commands.json")) {
      cudaCommandsIn(Folder);
      return Folder;
    }
    for (const std::string &Problem : readEmbeddings(Folder).Problems)
      print(stderr, "gpuopt: " + Problem + "\n");
  } catch (const std::exception &Cause) {
    print(stderr, std::string("gpuopt: the sources that the program compiled were not found: ") +
                      Cause.what() + "\n");
  }
  return std::nullopt;
}

} // namespace gpuopt
