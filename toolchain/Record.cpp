#include "toolchain/Record.h"

#include "model/Basics.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <fmt/core.h>
#include <nlohmann/json.hpp>

namespace gpuopt {
namespace fs = std::filesystem;
using Json = nlohmann::json;

namespace {

/// Locks the database itself, so that no other file is left in the user's folder.
class Lock {
public:
  explicit Lock(const Path &File) {
    // The holder before us may have renamed a new file over the one that we waited for.
    while (!acquire(File))
      close(Descriptor);
  }
  Lock(const Lock &) = delete;
  Lock &operator=(const Lock &) = delete;
  ~Lock() { close(Descriptor); }

private:
  bool acquire(const Path &File) {
    Descriptor = open(File.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    if (Descriptor < 0 || TEMP_FAILURE_RETRY(flock(Descriptor, LOCK_EX)) != 0) {
      const std::string Reason = std::generic_category().message(errno);
      close(Descriptor);
      throw Error(fmt::format("cannot {} {}: {}. Choose another folder with -p",
                              Descriptor < 0 ? "write" : "lock", File.string(), Reason));
    }
    struct stat Held{}, Named{};
    return fstat(Descriptor, &Held) == 0 && stat(File.c_str(), &Named) == 0 &&
           Held.st_ino == Named.st_ino;
  }

  int Descriptor = -1;
};

} // namespace

static bool isOutdated(const Json &Entry, const CompileCommand &Old, const Invocation &Run) {
  if (Old.Directory == Run.Directory && std::ranges::count(Run.Sources, Old.File) != 0)
    return Entry.value("output", Json("")) == Run.Output;
  // CMake and Meson write "command", also for sources that the build has yet to generate.
  std::error_code Ignored;
  return Entry.contains("arguments") &&
         fs::status(Old.File, Ignored).type() == fs::file_type::not_found;
}

void record(const Invocation &Run, const Path &Database) {
  makeFolders(Database.parent_path());
  const Path File = fs::weakly_canonical(Database);
  const Lock Held(File);
  const std::string Text = readTextFile(File, MaxDatabaseMebibytes);
  const std::vector<CompileCommand> Commands = parseCompileCommands(Text, File);
  const Json Old = Commands.empty() ? Json::array() : Json::parse(Text);

  std::vector<Json> Entries;
  for (size_t Index = 0; Index < Commands.size(); ++Index)
    if (!isOutdated(Old[Index], Commands[Index], Run))
      Entries.push_back(Old[Index]);
  for (const Path &Source : Run.Sources) {
    Entries.push_back({{"directory", Run.Directory.string()},
                       {"file", Source.string()},
                       {"arguments", Run.Arguments}});
    if (!Run.Output.empty())
      Entries.back()["output"] = Run.Output;
  }
  // The file does not depend on the order in which a parallel build came to its sources.
  std::ranges::sort(Entries, [](const Json &Left, const Json &Right) {
    return Left["file"] != Right["file"] ? Left["file"] < Right["file"] : Left < Right;
  });
  if (const Json New(std::move(Entries)); New != Old)
    writeFile(File, New.dump(1) + "\n");
}

} // namespace gpuopt
