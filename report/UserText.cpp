#include "report/UserText.h"

#include <fmt/core.h>

#include <algorithm>
#include <clocale>
#include <cstdint>
#include <cwchar>
#include <locale>
#include <optional>
#include <span>

namespace gpuopt {
namespace {

struct Character {
  uint32_t Code;
  size_t Bytes;
};

struct CodeRange {
  uint32_t First, Last;
};

/// C0, DEL and C1, then the characters that break a line or reorder what follows them, and the
/// two that XML forbids.
constexpr CodeRange Controls[] = {{0x00, 0x1F},     {0x7F, 0x9F},     {0x061C, 0x061C},
                                  {0x200E, 0x200F}, {0x2028, 0x202E}, {0x2066, 0x2069},
                                  {0xFFFE, 0xFFFF}};

constexpr std::string_view Ellipsis = "...";

} // namespace

static bool isIn(std::span<const CodeRange> Ranges, uint32_t Code) {
  return std::ranges::any_of(
      Ranges, [&](const CodeRange &Range) { return Range.First <= Code && Code <= Range.Last; });
}

static bool isContinuation(char Byte) { return (Byte & 0xC0) == 0x80; }

/// Nothing if Text does not start with well-formed UTF-8.
static std::optional<Character> firstCharacter(std::string_view Text) {
  static const auto &Decoder =
      std::use_facet<std::codecvt<char32_t, char8_t, std::mbstate_t>>(std::locale::classic());
  const auto *Start = reinterpret_cast<const char8_t *>(Text.data());
  const char8_t *End = Start;
  std::mbstate_t State{};
  char32_t Code = 0;
  char32_t *Written = &Code;
  Decoder.in(State, Start, Start + Text.size(), End, &Code, &Code + 1, Written);
  // Before GCC 13, the library lets surrogates through.
  if (Written == &Code || (0xD800 <= Code && Code <= 0xDFFF))
    return std::nullopt;
  return Character{Code, static_cast<size_t>(End - Start)};
}

std::string printable(std::string_view Text) {
  std::string Shown;
  while (!Text.empty()) {
    const std::optional<Character> Next = firstCharacter(Text);
    if (!Next)
      Shown += fmt::format("<{:02X}>", static_cast<unsigned char>(Text.front()));
    else if (Next->Code == '\t')
      Shown += ' ';
    else if (isIn(Controls, Next->Code))
      Shown += fmt::format("<U+{:04X}>", Next->Code);
    else
      Shown += Text.substr(0, Next->Bytes);
    Text.remove_prefix(Next ? Next->Bytes : 1);
  }
  return Shown;
}

static std::string_view head(std::string_view Text, size_t MaxBytes) {
  while (MaxBytes > 0 && MaxBytes < Text.size() && isContinuation(Text[MaxBytes]))
    --MaxBytes;
  return Text.substr(0, MaxBytes);
}

static std::string_view tail(std::string_view Text, size_t MaxBytes) {
  size_t Start = Text.size() - std::min(MaxBytes, Text.size());
  while (Start > 0 && Start < Text.size() && isContinuation(Text[Start]))
    ++Start;
  return Text.substr(Start);
}

std::string abbreviate(std::string_view Text, size_t MaxBytes) {
  if (Text.size() <= MaxBytes)
    return std::string(Text);
  // The end tells one instance of a template from another, and holds a path's file name.
  const size_t Room = MaxBytes - std::min(MaxBytes, Ellipsis.size());
  return fmt::format("{}{}{}", head(Text, Room - Room / 3), Ellipsis, tail(Text, Room / 3));
}

static std::vector<uint32_t> codesOf(std::string_view Text) {
  std::vector<uint32_t> Codes;
  while (!Text.empty()) {
    const Character Next = firstCharacter(Text).value_or(Character{'?', 1});
    Codes.push_back(Next.Code);
    Text.remove_prefix(Next.Bytes);
  }
  return Codes;
}

size_t characterCount(std::string_view Text) { return codesOf(Text).size(); }

size_t displayWidth(std::string_view Printable) {
  // Not the user's locale, so that a report is the same everywhere. Where this one is missing,
  // each character takes one column.
  static const locale_t Unicode = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  const locale_t Before = uselocale(Unicode);
  size_t Columns = 0;
  for (const uint32_t Code : codesOf(Printable))
    Columns += std::abs(wcwidth(static_cast<wchar_t>(Code)));
  uselocale(Before);
  return Columns;
}

std::string csvCell(std::string_view Text) {
  const std::string Shown = printable(Text);
  // Spreadsheets run a cell that starts like a formula, quoted or not. An apostrophe stops that.
  const size_t First = Shown.find_first_not_of(' ');
  const bool IsFormula = First != Shown.npos && Shown.find_first_of("=+-@") == First;
  std::string Quoted = IsFormula ? "\"'" : "\"";
  for (const char Letter : Shown)
    Quoted.append(Letter == '"' ? 2 : 1, Letter);
  return Shown.empty() ? "" : Quoted + '"';
}

static size_t tokenBytes(std::string_view Text) {
  constexpr std::string_view Word =
      "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_";
  const bool IsNumber = '0' <= Text.front() && Text.front() <= '9';
  size_t End = 0;
  while (End < Text.size() &&
         (Word.find(Text[End]) != std::string_view::npos || (IsNumber && Text[End] == '.')))
    ++End;
  return End > 0 ? End : firstCharacter(Text).value_or(Character{0, 1}).Bytes;
}

Excerpt excerptOf(std::string_view Line, unsigned Column) {
  constexpr size_t ContextBytes = 80;
  Line = Line.substr(0, Line.find_last_not_of(" \t\r\n") + 1);
  if (Column == 0 || Column > Line.size())
    return {.Before = printable(abbreviate(Line, 2 * ContextBytes))};

  const std::string_view Before = Line.substr(0, Column - 1);
  const std::string_view Rest = Line.substr(Column - 1);
  const std::string_view Token = Rest.substr(0, std::min(tokenBytes(Rest), ContextBytes));
  const std::string_view After = Rest.substr(Token.size());
  Excerpt Parts{printable(tail(Before, ContextBytes)), printable(Token),
                printable(head(After, ContextBytes))};
  if (Before.size() > ContextBytes)
    Parts.Before.insert(0, Ellipsis);
  if (After.size() > ContextBytes)
    Parts.After += Ellipsis;
  return Parts;
}

} // namespace gpuopt
