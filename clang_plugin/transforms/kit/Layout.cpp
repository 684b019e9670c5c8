#include "clang_plugin/transforms/kit/Layout.h"

#include "toolchain/Patch.h"

#include <clang/Format/Format.h>
#include <llvm/ADT/StringExtras.h>

namespace gpuopt::transform {
namespace {
using clang::format::FormatStyle;
using llvm::StringRef;

/// What the lines of a file that has no .clang-format show of its author's habits.
struct Habits {
  std::map<size_t, int> Indents; ///< How often a block is indented by so many columns.
  int Tabs = 0, Spaces = 0;
  int OwnLineBraces = 0, AttachedBraces = 0;
  int ElseBelow = 0, ElseBeside = 0;
  int IndentedPragmas = 0, FlushPragmas = 0;
  int StarsAtType = 0, StarsAtName = 0;
  size_t Widest = 0;

  explicit Habits(StringRef Content) {
    StringRef Above;
    for (const std::string_view Each : linesOf(Content)) {
      const StringRef Line = StringRef(Each).rtrim();
      const StringRef Words = Line.ltrim();
      const size_t Indent = Line.size() - Words.size();
      if (Words.starts_with("#pragma unroll"))
        ++(Indent > 0 ? IndentedPragmas : FlushPragmas);
      if (Words.empty() || Words.starts_with("#"))
        continue;
      Tabs += Line.starts_with("\t");
      Spaces += Line.starts_with("  ");
      const size_t IndentAbove = Above.size() - Above.ltrim().size();
      if (Above.ends_with("{") && Indent > IndentAbove && Indent <= IndentAbove + 8)
        ++Indents[Indent - IndentAbove];
      OwnLineBraces += Words == "{" && Indent > 0;
      AttachedBraces += Words != "{" && Words.ends_with("{") && Indent > 0;
      ElseBelow += Words.starts_with("else") && Above.ends_with("}");
      ElseBeside += Words.starts_with("} else");
      for (const char *Type : {"float", "double", "int", "char", "T"}) {
        StarsAtType += Words.count(std::string(Type) + "* ");
        StarsAtName += Words.count(std::string(Type) + " *");
      }
      Widest = std::max(Widest, Line.size());
      Above = Line;
    }
  }
};

FormatStyle styleLike(StringRef Content) {
  const Habits Seen(Content);
  FormatStyle Style = clang::format::getLLVMStyle();
  Style.ColumnLimit = std::clamp<size_t>(Seen.Widest, 80, 120);
  if (Seen.Tabs > Seen.Spaces) {
    Style.UseTab = FormatStyle::UT_AlignWithSpaces;
    Style.IndentWidth = Style.TabWidth = 4;
  } else if (!Seen.Indents.empty()) {
    Style.IndentWidth =
        std::ranges::max_element(Seen.Indents, {}, [](auto &Each) { return Each.second; })->first;
  }
  Style.BreakBeforeBraces = FormatStyle::BS_Custom;
  if (Seen.OwnLineBraces > Seen.AttachedBraces) {
    Style.BraceWrapping.AfterControlStatement = FormatStyle::BWACS_Always;
    Style.BraceWrapping.AfterFunction = Style.BraceWrapping.AfterStruct = true;
  }
  Style.BraceWrapping.BeforeElse =
      Seen.ElseBelow > Seen.ElseBeside || Seen.OwnLineBraces > Seen.AttachedBraces;
  Style.AllowShortIfStatementsOnASingleLine = FormatStyle::SIS_WithoutElse;
  Style.AllowShortFunctionsOnASingleLine = FormatStyle::SFS_None;
  Style.BreakTemplateDeclarations = FormatStyle::BTDS_Yes;
  Style.PointerAlignment =
      Seen.StarsAtType > Seen.StarsAtName ? FormatStyle::PAS_Left : FormatStyle::PAS_Right;
  Style.ReflowComments = FormatStyle::RCS_IndentOnly;
  Style.AlignTrailingComments.Kind = FormatStyle::TCAS_Leave;
  return Style;
}

FormatStyle styleFor(const std::string &File, StringRef Content) {
  llvm::Expected<FormatStyle> Own = clang::format::getStyle(
      "file", File, "none", Content, nullptr, /*AllowUnknownOptions=*/true, [](auto &, void *) {});
  FormatStyle Style = Own && !Own->DisableFormat ? *Own : styleLike(Content);
  llvm::consumeError(Own.takeError());
  Style.SortIncludes.Enabled = false;
  Style.FixNamespaceComments = false;
  return Style;
}

/// clang-format leaves directives at the margin, and comments in their old column. Each new comment
/// on a line of its own, and with Pragmas each new `#pragma unroll`, goes where the next code is.
std::string withNotesIndented(StringRef Text, const std::vector<clang::tooling::Range> &New,
                              bool Pragmas) {
  std::string Result;
  for (StringRef Rest = Text; !Rest.empty();) {
    const StringRef Line = Rest.take_front(std::min(Rest.find('\n'), Rest.size() - 1) + 1);
    const StringRef Words = Line.ltrim(" \t");
    const clang::tooling::Range Place(Words.data() - Text.data(), 1);
    Rest = Rest.drop_front(Line.size());
    StringRef Code = Rest;
    while (Code.ltrim().starts_with("//") || Code.ltrim().starts_with("#"))
      Code = Code.ltrim().split('\n').second;
    const StringRef Blanks = Code.take_while(llvm::isSpace);
    const StringRef Indent = Blanks.drop_front(Blanks.rfind('\n') + 1);
    const bool Moves =
        (Words.starts_with("//") || (Pragmas && Line.starts_with("#pragma unroll"))) &&
        !Code.ltrim().starts_with("}") && llvm::any_of(New, [&](const clang::tooling::Range &Each) {
          return Each.overlapsWith(Place);
        });
    Result += Moves ? (Indent + Words).str() : Line.str();
  }
  return Result;
}

size_t columnAfter(StringRef Blanks) { return Blanks.size() - Blanks.rfind('\n') - 1; }

/// To lay out a lambda's body, clang-format breaks the call round it anew. Then only its changes
/// within the edit are kept, moved to the indent that the body has.
clang::tooling::Replacements spacingOf(const std::string &File, StringRef Content, StringRef Edited,
                                       const std::vector<clang::tooling::Range> &New) {
  FormatStyle Style = styleFor(File, Content);
  clang::tooling::Replacements Whole = clang::format::reformat(Style, Edited, New, File);
  const StringRef Before = Edited.take_front(New.front().getOffset());
  const size_t Start = Before.rtrim().size();
  const size_t End = New.back().getOffset() + New.back().getLength();
  const auto BreaksAbove = [&](const clang::tooling::Replacement &Each) {
    return Each.getOffset() < Start &&
           Each.getReplacementText().count('\n') !=
               Edited.substr(Each.getOffset(), Each.getLength()).count('\n');
  };
  const StringRef Own = Before.drop_front(Start);
  if (!Own.contains('\n') || Own.contains('\t') || Style.UseTab != FormatStyle::UT_Never ||
      Edited[Before.size()] == '#' || llvm::none_of(Whole, BreaksAbove))
    return Whole;
  const auto First = llvm::find_if(Whole, [&](auto &Each) { return Each.getOffset() == Start; });
  const size_t Chosen = columnAfter(First == Whole.end() ? Own : First->getReplacementText());
  // Each line of the edit moves, whether or not clang-format found it in its place.
  std::string Laid = Edited.slice(Start, End).str();
  for (const clang::tooling::Replacement &Each : llvm::reverse(Whole))
    if (Each.getOffset() >= Start && Each.getOffset() + Each.getLength() <= End)
      Laid.replace(Each.getOffset() - Start, Each.getLength(), Each.getReplacementText());
  llvm::SmallVector<std::string> Lines;
  for (const StringRef Line : llvm::split(Laid, '\n'))
    Lines.push_back(Line.take_while(llvm::isSpace).size() < Chosen || Line.trim().empty()
                        ? Line.str()
                        : std::string(columnAfter(Own), ' ') + Line.drop_front(Chosen).str());
  return clang::tooling::Replacements({File, static_cast<unsigned>(Start),
                                       static_cast<unsigned>(End - Start),
                                       llvm::join(Lines, "\n")});
}

int64_t bracesOpenedBy(StringRef Text) {
  return int64_t(Text.count('{')) - int64_t(Text.count('}'));
}

/// clang-format goes on past an edit while the lines there are not indented as it would have them.
/// That is wanted only where the edit has put them in another block. Opened has, for each of New,
/// how many more blocks than before are open at its end.
clang::tooling::Replacements withoutOldStatements(const clang::tooling::Replacements &Spacing,
                                                  StringRef Edited,
                                                  const std::vector<clang::tooling::Range> &New,
                                                  const std::vector<int64_t> &Opened) {
  const auto EndsStatement = [&](size_t From, size_t To) {
    return Edited.slice(From, To).find_first_of(";{}") != StringRef::npos;
  };
  const auto IsInOldStatement = [&](const clang::tooling::Replacement &Each) {
    for (size_t Index = 0; Index < New.size(); ++Index) {
      const size_t End = New[Index].getOffset() + New[Index].getLength();
      const size_t Next = Index + 1 < New.size() ? New[Index + 1].getOffset() : Edited.size();
      if (End <= Each.getOffset() && Each.getOffset() < Next)
        return Opened[Index] == 0 && EndsStatement(End - 1, Each.getOffset()) &&
               EndsStatement(Each.getOffset(), Next);
    }
    return false;
  };
  clang::tooling::Replacements Kept;
  for (const clang::tooling::Replacement &Each : Spacing)
    if (!IsInOldStatement(Each))
      llvm::cantFail(Kept.add(Each));
  return Kept;
}

std::string withEndingsOf(StringRef Content, std::string Text) {
  std::erase(Text, '\r');
  return 2 * Content.count("\r\n") > Content.count('\n')
             ? llvm::join(llvm::split(Text, '\n'), "\r\n")
             : Text;
}

} // namespace

std::vector<Replacement> layOut(const std::vector<Replacement> &Changes, std::string_view Content) {
  const std::string &File = Changes.at(0).Start.File;
  std::vector<Replacement> Plain;
  std::vector<clang::tooling::Range> ToFormat;
  std::vector<int64_t> Opened;
  int64_t Grown = 0, Depth = 0;
  for (const Replacement &Each : Changes) {
    std::string Text = withEndingsOf(Content, Each.Text);
    // What is pushed onto a new line keeps its indent. clang-format leaves a comment at the margin.
    const StringRef Before = StringRef(Content).take_front(Each.Offset);
    if (const StringRef Indent = Before.drop_front(Before.rfind('\n') + 1);
        Each.Length == 0 && Text.ends_with('\n') && Indent.trim().empty())
      Text += Indent;
    Plain.push_back(replacementIn(File, Content, Each.Offset, Each.Length, Text));
    Depth += bracesOpenedBy(Text) - bracesOpenedBy(Content.substr(Each.Offset, Each.Length));
    if (StringRef(Text).contains('\n')) {
      Opened.push_back(Depth);
      // The line that follows whole new lines is not theirs, unless they took its indent.
      const bool AtMargin = Each.Offset == 0 || Content[Each.Offset - 1] == '\n';
      const size_t Skipped = Text.size() - StringRef(Text).ltrim().size();
      const size_t Length = AtMargin ? StringRef(Text).trim().size() : Text.size() - Skipped;
      ToFormat.emplace_back(Each.Offset + Grown + Skipped, Length);
    }
    Grown += std::ssize(Text) - static_cast<int64_t>(Each.Length);
  }
  if (ToFormat.empty())
    return Plain;
  const std::string Edited = withReplacements(Content, Plain);
  const clang::tooling::Replacements Spacing =
      withoutOldStatements(spacingOf(File, Content, Edited, ToFormat), Edited, ToFormat, Opened);
  llvm::Expected<std::string> Formatted = clang::tooling::applyAllReplacements(Edited, Spacing);
  if (!Formatted)
    throw Error("the edit cannot be laid out: " + llvm::toString(Formatted.takeError()));
  const Habits Seen(Content);
  *Formatted = withNotesIndented(
      *Formatted, clang::tooling::calculateRangesAfterReplacements(Spacing, ToFormat),
      Seen.IndentedPragmas >= Seen.FlushPragmas);
  return replacementsBetween(File, Content, *Formatted);
}

} // namespace gpuopt::transform
