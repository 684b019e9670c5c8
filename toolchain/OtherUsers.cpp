#include "toolchain/OtherUsers.h"

#include "support/Paths.h"
#include "support/Symbols.h"
#include "toolchain/Request.h"
#include "toolchain/UnitFinder.h"

#include <algorithm>
#include <cctype>
#include <utility>

namespace gpuopt {
namespace {

bool hasWord(std::string_view Text, std::string_view Word) {
  const auto IsLetter = [&](size_t At) {
    return At < Text.size() &&
           (std::isalnum(static_cast<unsigned char>(Text[At])) != 0 || Text[At] == '_');
  };
  for (size_t At = Text.find(Word); At != std::string_view::npos; At = Text.find(Word, At + 1))
    if (!IsLetter(At - 1) && !IsLetter(At + Word.size()))
      return true;
  return false;
}

struct Outline {
  bool NamesKernel = false;
  std::vector<std::string> Includes;
};

Outline outlineOf(const Path &File, const std::string &Name) {
  std::error_code Ignored;
  const std::string Text = std::filesystem::is_regular_file(File, Ignored) ? readFile(File) : "";
  Outline Found{hasWord(Text, Name)};
  for (const std::string_view Line : linesOf(Text)) {
    const size_t Open = Line.find_first_of("\"<", Line.find("include", Line.find('#')));
    const size_t Close =
        Open == std::string_view::npos ? Open : Line.find_first_of("\">", Open + 1);
    if (Close != std::string_view::npos)
      Found.Includes.emplace_back(Line.substr(Open + 1, Close - Open - 1));
  }
  return Found;
}

class IncludeGraph {
public:
  explicit IncludeGraph(std::string Name) : Name(std::move(Name)) {}

  const Outline &of(const Path &File) {
    const auto [Entry, IsNew] = Files.try_emplace(File);
    if (IsNew)
      Entry->second = outlineOf(File, Name);
    return Entry->second;
  }

  std::set<Path> readBy(const ScanCommand &Command) {
    std::vector<Path> Folders = includeFoldersOf(Command);
    Folders.insert(Folders.begin(), Path());
    std::set<Path> Read{realPath(Command.Directory / Command.File)};
    for (std::vector Waiting{*Read.begin()}; !Waiting.empty();) {
      const Path File = Waiting.back();
      Waiting.pop_back();
      Folders[0] = File.parent_path();
      for (const std::string &Header : of(File).Includes) {
        std::error_code Ignored;
        const auto Holder = std::ranges::find_if(Folders, [&](const Path &Folder) {
          return std::filesystem::is_regular_file(Folder / Header, Ignored);
        });
        if (Holder != Folders.end() && Read.insert(realPath(*Holder / Header)).second)
          Waiting.push_back(realPath(*Holder / Header));
      }
    }
    return Read;
  }

private:
  std::string Name;
  std::map<Path, Outline> Files;
};

} // namespace

std::vector<ScanRequest> otherUsersOf(const KernelSource &Kernel, const Path &Source,
                                      const Compilations &Builds) {
  // Only a file that includes the definition can use a static kernel.
  const bool IsInternal =
      Kernel.Symbol.starts_with("_ZL") || Kernel.Symbol.find("_GLOBAL__N") != std::string::npos;
  IncludeGraph Graph(identifierOf(Kernel.Symbol));
  std::vector<ScanRequest> Users;
  bool MetOwn = false;
  for (const ScanCommand &Command : Builds.commands()) {
    // A second command for the same file may define other macros.
    if (realPath(Command.File) == realPath(Source) && !std::exchange(MetOwn, true))
      continue;
    const std::set<Path> Read = Graph.readBy(Command);
    const bool NamesIt =
        std::ranges::any_of(Read, [&](const Path &File) { return Graph.of(File).NamesKernel; });
    if (NamesIt && (!IsInternal || Read.contains(realPath(Kernel.Where.File))))
      Users.push_back(Builds.requestOf(Command));
  }
  return Users;
}

} // namespace gpuopt
