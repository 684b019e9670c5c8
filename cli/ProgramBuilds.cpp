#include "cli/ProgramBuilds.h"

#include "cli/Terminal.h"
#include "support/Installation.h"
#include "support/Subprocess.h"
#include "toolchain/Embedding.h"
#include "toolchain/UnitFinder.h"

namespace gpuopt {

constexpr Seconds CollectLimit{120};

Path sourcesFolder(const Path &Run, const std::string &Session) {
  return Run / "sources" / hashOf(Session);
}

void addBuildLogging(Variables &Extra, const Path &Folder) {
  const std::optional<std::string> Others = environmentVariable("PYTHONPATH");
  Extra["PYTHONPATH"] = (privateFolder() / "python/site").string() + (Others ? ":" + *Others : "");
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
