#include "toolchain/OtherUsers.h"

#include "support/Layers.h"
#include "support/Paths.h"
#include "support/Symbols.h"
#include "toolchain/IncludeGraph.h"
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

} // namespace

std::vector<ScanRequest> otherUsersOf(const KernelSource &Kernel, const Path &Source,
                                      const Compilations &Builds) {
  // Only a file that includes the definition can use a static kernel.
  const bool IsInternal =
      Kernel.Symbol.starts_with("_ZL") || Kernel.Symbol.find("_GLOBAL__N") != std::string::npos;
  IncludeGraph Graph;
  std::map<Path, bool> Searched;
  const auto NamesKernel = [&](const Path &File) {
    const auto [Entry, IsNew] = Searched.try_emplace(File);
    if (std::error_code Ignored; IsNew && std::filesystem::is_regular_file(File, Ignored))
      Entry->second = hasWord(readFile(File), identifierOf(Kernel.Symbol));
    return Entry->second;
  };
  std::vector<ScanRequest> Users;
  bool MetOwn = false;
  for (const ScanCommand &Command : Builds.commands()) {
    // A second command for the same file may define other macros.
    if (realPath(Command.File) == realPath(Source) && !std::exchange(MetOwn, true))
      continue;
    const std::set<Path> Read = Graph.readBy(Command);
    const bool ReadsText = Read.contains(realPath(Kernel.Where.File));
    // Of a library's kernel, only the body that the user wrote is ever edited.
    if (layerOf(Kernel.Symbol)
            ? ReadsText
            : std::ranges::any_of(Read, NamesKernel) && (!IsInternal || ReadsText))
      Users.push_back(Builds.requestOf(Command));
  }
  return Users;
}

} // namespace gpuopt
