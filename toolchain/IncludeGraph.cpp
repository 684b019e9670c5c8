#include "toolchain/IncludeGraph.h"

#include "support/Paths.h"
#include "toolchain/Request.h"

#include <algorithm>

namespace gpuopt {

const std::vector<std::string> &IncludeGraph::includesOf(const Path &File) {
  const auto [Entry, IsNew] = Includes.try_emplace(File);
  std::error_code Ignored;
  const std::string Text =
      IsNew && std::filesystem::is_regular_file(File, Ignored) ? readFile(File) : "";
  for (const std::string_view Line : linesOf(Text)) {
    const size_t Open = Line.find_first_of("\"<", Line.find("include", Line.find('#')));
    const size_t Close =
        Open == std::string_view::npos ? Open : Line.find_first_of("\">", Open + 1);
    if (Close != std::string_view::npos)
      Entry->second.emplace_back(Line.substr(Open + 1, Close - Open - 1));
  }
  return Entry->second;
}

std::set<Path> IncludeGraph::readBy(const ScanCommand &Command) {
  std::vector<Path> Folders = includeFoldersOf(Command);
  Folders.insert(Folders.begin(), Path());
  std::set<Path> Read{realPath(Command.Directory / Command.File)};
  for (std::vector Waiting{*Read.begin()}; !Waiting.empty();) {
    const Path File = Waiting.back();
    Waiting.pop_back();
    Folders[0] = File.parent_path();
    for (const std::string &Header : includesOf(File)) {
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

} // namespace gpuopt
