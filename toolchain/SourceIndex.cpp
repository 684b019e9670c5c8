#include "toolchain/SourceIndex.h"

#include "support/Layers.h"
#include "support/Paths.h"
#include "toolchain/UnitFinder.h"

#include <cctype>

namespace gpuopt {
namespace {

/// What a text does with a function's name. A call looks like a declaration.
struct Mentions {
  bool Declares = false, Defines = false, Launches = false;

  void add(const Mentions &More) {
    Declares |= More.Declares;
    Defines |= More.Defines;
    Launches |= More.Launches;
  }
};

std::string_view withoutLeadingSpace(std::string_view Text) {
  return Text.substr(std::min(Text.find_first_not_of(" \t\r\n\\"), Text.size()));
}

/// What follows the parenthesis that Text starts with, and its contents.
std::string_view afterParentheses(std::string_view Text) {
  int Depth = 0;
  for (size_t At = 0; At < Text.size(); ++At) {
    Depth += (Text[At] == '(') - (Text[At] == ')');
    if (Depth == 0)
      return Text.substr(At + 1);
  }
  return {};
}

Mentions mentionsIn(std::string_view Text, std::string_view Name) {
  Mentions Found;
  for (size_t At = Text.find(Name); At != std::string_view::npos; At = Text.find(Name, At + 1)) {
    if (At > 0 &&
        (std::isalnum(static_cast<unsigned char>(Text[At - 1])) != 0 || Text[At - 1] == '_'))
      continue;
    const std::string_view Rest = withoutLeadingSpace(Text.substr(At + Name.size()));
    Found.Launches |= Rest.starts_with("<<<");
    if (Rest.starts_with('('))
      (withoutLeadingSpace(afterParentheses(Rest)).starts_with('{') ? Found.Defines
                                                                    : Found.Declares) = true;
  }
  return Found;
}

} // namespace

const std::set<Path> &SourceIndex::readBy(size_t Command) {
  const auto [Entry, IsNew] = Reads.try_emplace(Command);
  if (IsNew)
    Entry->second = Graph.readBy(Commands.at(Command));
  return Entry->second;
}

std::set<size_t> SourceIndex::readersOf(const Path &File) {
  const Path Real = realPath(File);
  std::set<size_t> Readers;
  for (size_t Index = 0; Index < Commands.size(); ++Index)
    if (readBy(Index).contains(Real))
      Readers.insert(Index);
  return Readers;
}

std::set<size_t> SourceIndex::usersOf(const std::string &Symbol, const Path &DefinedIn) {
  std::set<size_t> Users = readersOf(DefinedIn);
  // Only a file that includes the definition can use a static kernel. Of a library's kernel, only
  // the body that the user wrote is ever edited.
  if (layerOf(Symbol) || Symbol.starts_with("_ZL") ||
      Symbol.find("_GLOBAL__N") != std::string::npos)
    return Users;
  const std::string Name = identifierOf(Symbol);
  std::map<Path, Mentions> ByFile;
  for (size_t Index = 0; Index < Commands.size(); ++Index) {
    Mentions All;
    for (const Path &File : readBy(Index)) {
      const auto [Entry, IsNew] = ByFile.try_emplace(File);
      if (IsNew)
        Entry->second = mentionsIn(textOf(File), Name);
      All.add(Entry->second);
    }
    if (All.Declares || (All.Launches && !All.Defines))
      Users.insert(Index);
  }
  return Users;
}

bool SourceIndex::names(const Path &File, const std::string &Symbol) {
  const Mentions Found = mentionsIn(textOf(File), identifierOf(Symbol));
  return Found.Declares || Found.Defines || Found.Launches;
}

const std::string &SourceIndex::textOf(const Path &File) {
  const auto [Entry, IsNew] = Texts.try_emplace(File);
  if (std::error_code Ignored; IsNew && std::filesystem::is_regular_file(File, Ignored))
    Entry->second = readFile(File);
  return Entry->second;
}

} // namespace gpuopt
