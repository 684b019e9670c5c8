#include "toolchain/Patch.h"

#include "support/LineDiff.h"
#include "support/Paths.h"

#include <fmt/core.h>

#include <algorithm>
#include <span>
#include <utility>

namespace gpuopt {
namespace {

using Lines = std::vector<std::string_view>;

/// An insertion comes before a replacement that starts at the same byte.
void sortByPlace(std::vector<Replacement> &All) {
  std::ranges::sort(All, {}, [](const Replacement &Each) {
    return std::tie(Each.Start.File, Each.Offset, Each.Length);
  });
}

std::string textOf(const Replacement &Change) {
  return Change.Bytes ? std::string(Change.Bytes->begin(), Change.Bytes->end()) : Change.Text;
}

void setText(Replacement &Change, const std::string &Text) {
  Change.Text = Text;
  Change.Bytes.reset();
  if (!isUtf8(Text))
    Change.Bytes.emplace(Text.begin(), Text.end());
}

/// Two edits may add helpers at one place, some of them the same. Each ends with an empty line.
std::optional<std::string> joinedParagraphs(std::string First, const std::string &Second) {
  const auto EndsParagraph = [](std::string_view Text) {
    return Text.ends_with("\n\n") || Text.ends_with("\n\r\n");
  };
  if (!EndsParagraph(First) || !EndsParagraph(Second))
    return std::nullopt;
  std::string Paragraph;
  for (const std::string_view Line : splitLines(Second)) {
    Paragraph += Line;
    if (EndsParagraph(Paragraph))
      if (const std::string Whole = std::exchange(Paragraph, {});
          First.find(Whole) == std::string::npos)
        First += Whole;
  }
  return First;
}

size_t putLines(char Mark, std::span<const std::string_view> Some, std::string &Into) {
  for (const std::string_view Line : Some)
    Into.append(1, Mark).append(Line).append(
        Line.ends_with('\n') ? "" : "\n\\ No newline at end of file\n");
  return Some.size();
}

std::string hunksOf(const ChangedFile &Change, size_t Context) {
  const Lines Before = splitLines(Change.Before);
  const Lines After = splitLines(Change.After);
  const auto Part = [](const Lines &All, size_t First, size_t End) {
    return std::span(All).subspan(First, End - First);
  };
  const std::vector<LineChange> Blocks = changesBetween(Before, After);
  std::string Hunks;
  for (size_t Index = 0; Index < Blocks.size();) {
    const size_t Lead = std::min(Blocks[Index].OldFirst, Context);
    const size_t First = Blocks[Index].OldFirst - Lead;
    const size_t NewFirst = Blocks[Index].NewFirst - Lead;
    size_t Done = First;
    size_t NewCount = 0;
    std::string Body;
    for (; Index < Blocks.size() && Blocks[Index].OldFirst - Done <= 2 * Context; ++Index) {
      const LineChange &Block = Blocks[Index];
      NewCount += putLines(' ', Part(Before, Done, Block.OldFirst), Body);
      putLines('-', Part(Before, Block.OldFirst, Block.OldEnd), Body);
      NewCount += putLines('+', Part(After, Block.NewFirst, Block.NewEnd), Body);
      Done = Block.OldEnd;
    }
    const size_t End = std::min(Done + Context, Before.size());
    NewCount += putLines(' ', Part(Before, Done, End), Body);
    Hunks += fmt::format("@@ -{},{} +{},{} @@\n{}", First + (End > First), End - First,
                         NewFirst + (NewCount > 0), NewCount, Body);
  }
  return Hunks;
}

/// As Git writes it: quoted if it has special bytes, and ended by a tab if it has a space.
std::string spelledForGit(const std::string &Name) {
  std::string Escaped;
  for (const unsigned char Byte : Name)
    Escaped += Byte < ' ' || Byte == '"' || Byte == '\\' ? fmt::format("\\{:03o}", Byte)
                                                         : std::string(1, static_cast<char>(Byte));
  if (Escaped != Name)
    return '"' + Escaped + '"';
  return Name.find(' ') == std::string::npos ? Name : Name + '\t';
}

bool holds(const Path &Folder, const Path &File) {
  return std::ranges::mismatch(Folder, File).in1 == Folder.end();
}

} // namespace

Replacement replacementIn(const std::string &File, std::string_view Content, uint64_t Offset,
                          uint64_t Length, const std::string &Text) {
  const auto PlaceOf = [&](uint64_t At) {
    const std::string_view Before = Content.substr(0, At);
    return Location{File, static_cast<unsigned>(std::ranges::count(Before, '\n') + 1),
                    static_cast<unsigned>(At - Before.rfind('\n'))};
  };
  const Location End = PlaceOf(Offset + Length);
  Replacement Made{PlaceOf(Offset), End.Line, End.Column, Offset, Length};
  setText(Made, Text);
  return Made;
}

std::string withReplacements(std::string_view Content, const std::vector<Replacement> &Changes) {
  std::string Result;
  uint64_t Done = 0;
  for (const Replacement &Each : Changes) {
    if (Each.Offset < Done || Each.Offset > Content.size() ||
        Each.Length > Content.size() - Each.Offset)
      throw Error("the edit of " + Each.Start.File + " is damaged: it does not fit the file");
    Result.append(Content.substr(Done, Each.Offset - Done)).append(textOf(Each));
    Done = Each.Offset + Each.Length;
  }
  return Result.append(Content.substr(Done));
}

std::vector<Replacement> replacementsBetween(const std::string &File, std::string_view Before,
                                             std::string_view After) {
  const Lines Old = splitLines(Before);
  const Lines New = splitLines(After);
  const auto StartOf = [](std::string_view Text, const Lines &All, size_t Line) -> uint64_t {
    return Line < All.size() ? All[Line].data() - Text.data() : Text.size();
  };
  std::vector<Replacement> Changes;
  for (const LineChange &Each : changesBetween(Old, New)) {
    const uint64_t From = StartOf(Before, Old, Each.OldFirst);
    const uint64_t To = StartOf(After, New, Each.NewFirst);
    Changes.push_back(
        replacementIn(File, Before, From, StartOf(Before, Old, Each.OldEnd) - From,
                      std::string(After.substr(To, StartOf(After, New, Each.NewEnd) - To))));
  }
  return Changes;
}

bool clash(const Replacement &First, const Replacement &Second) {
  if (First.Start.File != Second.Start.File || First == Second)
    return false;
  if (First.Length == 0 && Second.Length == 0)
    return First.Offset == Second.Offset;
  return First.Offset < Second.Offset + Second.Length &&
         Second.Offset < First.Offset + First.Length;
}

bool merge(SourceEdit &Into, const SourceEdit &More) {
  for (const auto &[File, Hash] : More.FileHashes)
    if (const auto Known = Into.FileHashes.find(File);
        Known != Into.FileHashes.end() && Known->second != Hash)
      return false;
  std::vector<Replacement> All = Into.Replacements;
  for (const Replacement &New : More.Replacements) {
    const auto Old = std::ranges::find_if(All, [&](auto &Each) { return clash(Each, New); });
    if (Old == All.end()) {
      if (std::ranges::count(All, New) == 0)
        All.push_back(New);
      continue;
    }
    const std::optional<std::string> Both = joinedParagraphs(textOf(*Old), textOf(New));
    if (Old->Length > 0 || New.Length > 0 || !Both)
      return false;
    setText(*Old, *Both);
  }
  Into.Replacements = std::move(All);
  if (More.Class)
    Into.Class = std::max(Into.Class.value_or(FixClass::Exact), *More.Class);
  sortByPlace(Into.Replacements);
  Into.FileHashes.insert(More.FileHashes.begin(), More.FileHashes.end());
  if (Into.Risk.find(More.Risk) == std::string::npos)
    Into.Risk += (Into.Risk.empty() ? "" : "; ") + More.Risk;
  Into.Partial |= More.Partial;
  return true;
}

std::vector<ChangedFile> changesOf(const SourceEdit &Edit) {
  std::map<Path, ChangedFile> ByFile;
  for (Replacement Each : Edit.Replacements) {
    // A file that is reached through a link is edited where it is, and only once.
    const Path File = realPath(Each.Start.File);
    const auto [Entry, IsNew] = ByFile.try_emplace(File, ChangedFile{File});
    ChangedFile &Change = Entry->second;
    if (IsNew) {
      Change.Before = readFile(File);
      const auto Hash = Edit.FileHashes.find(Each.Start.File);
      if (Hash == Edit.FileHashes.end() || Hash->second != hashOf(Change.Before))
        throw Error(File.string() + " has changed since it was compiled");
    }
    Each.Start.File = File;
    if (std::ranges::count(Change.Replacements, Each) == 0)
      Change.Replacements.push_back(std::move(Each));
  }
  std::vector<ChangedFile> Changes;
  for (auto &[File, Change] : ByFile) {
    sortByPlace(Change.Replacements);
    Change.After = withReplacements(Change.Before, Change.Replacements);
    Changes.push_back(std::move(Change));
  }
  return Changes;
}

Path folderFor(const std::vector<ChangedFile> &Changes) {
  const auto HoldsAll = [&](const Path &Folder) {
    return std::ranges::all_of(Changes, [&](auto &Each) { return holds(Folder, Each.File); });
  };
  Path Folder = realPath(".");
  if (HoldsAll(Folder))
    return Folder;
  for (Folder = Changes[0].File.parent_path(); !HoldsAll(Folder) && Folder.has_relative_path();)
    Folder = Folder.parent_path();
  return Folder;
}

std::string unifiedDiff(const std::vector<ChangedFile> &Changes, const Path &Folder,
                        size_t Context) {
  std::string Diff;
  for (const ChangedFile &Each : Changes) {
    const std::string Name = Each.File.lexically_relative(Folder);
    Diff += fmt::format("--- {}\n+++ {}\n{}", spelledForGit("a/" + Name),
                        spelledForGit("b/" + Name), hunksOf(Each, Context));
  }
  return Diff;
}

void addDiff(SourceEdit &Edit) {
  const std::vector<ChangedFile> Changes = changesOf(Edit);
  Edit.Diff = unifiedDiff(Changes, folderFor(Changes), 1);
}

} // namespace gpuopt
