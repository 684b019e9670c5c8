#include "toolchain/HostEdit.h"

#include "toolchain/Drafts.h"
#include "toolchain/Patch.h"
#include "toolchain/PythonLaunch.h"
#include "toolchain/UnitFinder.h"

#include <algorithm>

namespace gpuopt {
namespace {

/// An edited copy without what stands in for the launches. Own is that part of the unedited one.
std::string withoutLaunches(const std::string &Edited, const std::string &Own) {
  const size_t Start = Edited.rfind("\n#ifndef __CUDACC_RTC__");
  if (Start == std::string::npos)
    throw Error("it changes what stands in for its launches");
  // Laying an edit out may change the blank lines in between.
  constexpr const char *Blanks = " \t\r\n";
  return Edited.substr(0, Edited.find_last_not_of(Blanks, Start) + 1) +
         Own.substr(Own.find_last_not_of(Blanks) + 1);
}

/// Python may ask for several instances of its template.
std::vector<const PythonKernel *> instancesOf(const EmbeddedSource &Source,
                                              const std::string &Symbol) {
  std::vector<const PythonKernel *> Found;
  for (const PythonKernel &Each : Source.Kernels)
    if (identifierOf(Each.Name) == identifierOf(Symbol))
      Found.push_back(&Each);
  return Found;
}

/// A change of whole lines, without the bytes at either end that stay as they are.
Replacement trimmed(const Replacement &Change, std::string_view Before) {
  std::string_view Old = Before.substr(Change.Offset, Change.Length), New = Change.Text;
  for (; !Old.empty() && !New.empty() && Old.back() == New.back(); New.remove_suffix(1))
    Old.remove_suffix(1);
  for (; !Old.empty() && !New.empty() && Old.front() == New.front(); New.remove_prefix(1))
    Old.remove_prefix(1);
  return {.Offset = static_cast<uint64_t>(Old.data() - Before.data()),
          .Length = Old.size(),
          .Text = std::string(New)};
}

/// As PyTorch and gpuopt put before a source.
bool hasOnlyPrelude(std::string_view Text) {
  return std::ranges::all_of(linesOf(Text), [](auto Line) {
    return Line.starts_with("#include") || Line.starts_with("#pragma");
  });
}

/// Moves new lines that fall just outside a literal into it, where they mean the same.
void moveInside(Replacement &Change, const LiteralPiece &Piece, std::string_view Before) {
  if (Change.Length > 0 || !Change.Text.ends_with('\n'))
    return;
  if (Change.Offset <= Piece.Begin && hasOnlyPrelude(Before.substr(0, Piece.Begin))) {
    Change.Offset = Piece.Begin + (Before[Piece.Begin] == '\n');
  } else if (Change.Offset == Piece.End + 1 && Before[Piece.End] == '\n') {
    Change.Offset = Piece.End;
    std::ranges::rotate(Change.Text, Change.Text.end() - 1);
  }
}

uint64_t offsetInHost(const LiteralPiece &Piece, uint64_t Offset) {
  const auto Next =
      std::ranges::upper_bound(Piece.Anchors, Offset, {}, [](const auto &Pair) { return Pair[0]; });
  if (Next == Piece.Anchors.begin())
    throw Error("the record of its string is damaged");
  return Next[-1][1] + Offset - Next[-1][0];
}

std::string spelledIn(const LiteralPiece &Piece, std::string_view Text) {
  if ((!Piece.Quote.empty() && !Piece.Escapes && Text.find(Piece.Quote) != Text.npos) ||
      (Piece.Newline.empty() && Text.find('\n') != Text.npos))
    throw Error("its string cannot hold the new text. Write it between triple quotes");
  std::string Spelled;
  for (size_t At = 0; At < Text.size(); ++At) {
    if (Piece.Escapes && (Text[At] == '\\' || Text.substr(At).starts_with(Piece.Quote)))
      Spelled += '\\';
    Spelled += Text[At] == '\n' ? Piece.Newline : std::string(1, Text[At]);
  }
  return Spelled;
}

void requireOneUser(const Embeddings &All, const LiteralPiece &Piece) {
  for (const EmbeddedSource &Source : All.Sources)
    for (const LiteralPiece &Other : Source.Pieces)
      if (&Other != &Piece && Other.File == Piece.File &&
          offsetInHost(Other, Other.Begin) == offsetInHost(Piece, Piece.Begin))
        throw Error("its string is also part of another source, which was not checked");
}

HostChange inLiteral(const Embeddings &All, const EmbeddedSource &Source, const Replacement &Wanted,
                     std::string_view Before) {
  for (const LiteralPiece &Piece : Source.Pieces) {
    if (Piece.Begin >= Piece.End || Piece.End > Before.size())
      throw Error("the record of its string is damaged");
    Replacement Change = trimmed(Wanted, Before);
    moveInside(Change, Piece, Before);
    if (Change.Offset < Piece.Begin || Change.Offset + Change.Length > Piece.End)
      continue;
    requireOneUser(All, Piece);
    return {Piece.File, offsetInHost(Piece, Change.Offset),
            offsetInHost(Piece, Change.Offset + Change.Length), spelledIn(Piece, Change.Text)};
  }
  throw Error("the lines that it changes do not stand literally in one place of your files, as "
              "when the source is filled in from a template");
}

void addChanges(const Embeddings &All, std::vector<HostChange> Changes, Drafts &Texts) {
  std::ranges::stable_sort(Changes, {}, &HostChange::Begin);
  std::map<std::string, std::vector<Replacement>> ByFile;
  for (const HostChange &Each : Changes)
    ByFile[Each.File].push_back(
        {.Offset = Each.Begin, .Length = Each.End - Each.Begin, .Text = Each.Text});
  for (const auto &[File, Own] : ByFile) {
    const std::string Before = readFile(File);
    if (!All.Snapshots.contains(File) || Before != readFile(All.Snapshots.at(File)))
      throw Error(File + " has changed since the program ran");
    Texts[File] = withReplacements(Before, Own);
  }
}

} // namespace

std::string launchObstacle(const EmbeddedSource &Source, const std::string &Symbol) {
  if (Source.HasLaunches)
    return "";
  const std::vector<const PythonKernel *> Instances = instancesOf(Source, Symbol);
  for (const PythonKernel *Each : Instances)
    if (!Each->Obstacle.empty())
      return Each->Obstacle;
  return std::ranges::all_of(Instances, [](auto *Each) { return Each->Calls.empty(); })
             ? "only the calls of a CuPy kernel can be rewritten, and none was found"
             : "";
}

SourceEdit hostEditOf(const Embeddings &All, const EmbeddedSource &Source, SourceEdit Edit,
                      const std::vector<KernelRelaunch> &Launches) {
  Drafts Texts = withEdit({}, Edit.Replacements, Edit.FileHashes);
  std::vector<HostChange> Changes;
  if (auto Copy = Texts.extract(Source.Copy)) {
    const std::string Whole = readFile(Source.Copy), Before = Whole.substr(0, Source.OwnBytes);
    const std::string &After = Copy.mapped();
    for (const Replacement &Each : replacementsBetween(
             Source.Copy, Before, Whole == Before ? After : withoutLaunches(After, Before)))
      Changes.push_back(inLiteral(All, Source, Each, Before));
  }
  for (const auto &[Kernel, Own] : Launches) {
    if (Source.HasLaunches || std::ranges::count(Own, LaunchChange()) == std::ssize(Own))
      continue;
    if (const std::string Why = launchObstacle(Source, Kernel.Symbol); !Why.empty())
      throw Error("its launch would have to change, and " + Why);
    for (const PythonKernel *Instance : instancesOf(Source, Kernel.Symbol))
      for (const PythonCall &Call : Instance->Calls)
        std::ranges::move(rewriteCall(Call, Kernel, Own), std::back_inserter(Changes));
  }
  addChanges(All, std::move(Changes), Texts);
  SourceEdit Made = editTo(Texts);
  if (Made.Replacements.empty())
    throw Error("it changes nothing in your files");
  Edit.Replacements = std::move(Made.Replacements);
  Edit.FileHashes = std::move(Made.FileHashes);
  Edit.Diff = std::move(Made.Diff);
  Edit.Source.clear(); // No compiler reads the user's file.
  return Edit;
}

} // namespace gpuopt
