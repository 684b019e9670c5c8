#include "toolchain/Words.h"

#include "model/Basics.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace gpuopt {
namespace fs = std::filesystem;

static bool isAmong(char Letter, std::string_view Letters) {
  return Letters.find(Letter) != std::string_view::npos;
}

static bool backslashEscapes(char Next, char OpenQuote) {
  return OpenQuote == 0 || (OpenQuote == '"' && isAmong(Next, "\"\\$`"));
}

Words splitWords(std::string_view Text, Quoting Rules) {
  const std::string_view Quotes = Rules == Quoting::Shell ? "\"'" : "\"";
  Words Split;
  bool InWord = false;
  char OpenQuote = 0;
  for (size_t I = 0; I < Text.size(); ++I) {
    if (OpenQuote == 0 && isAmong(Text[I], " \t\r\n")) {
      InWord = false;
      continue;
    }
    if (!std::exchange(InWord, true))
      Split.emplace_back();
    if (Text[I] == '\\' && I + 1 < Text.size() && backslashEscapes(Text[I + 1], OpenQuote))
      Split.back() += Text[++I];
    else if (OpenQuote == 0 && isAmong(Text[I], Quotes))
      OpenQuote = Text[I];
    else if (Text[I] == OpenQuote)
      OpenQuote = 0;
    else
      Split.back() += Text[I];
  }
  if (OpenQuote != 0)
    throw Error(fmt::format("a {} quote is never closed", OpenQuote));
  if (Rules == Quoting::Nvcc)
    std::ranges::transform(Split, Split.begin(), withoutQuotes);
  return Split;
}

Words splitList(std::string_view Text) {
  Words Items(1);
  bool Quoted = false;
  for (size_t I = 0; I < Text.size(); ++I) {
    Quoted ^= Text[I] == '"';
    if (Text[I] == '\\' && I + 1 < Text.size())
      Items.back() += Text[++I];
    else if (Text[I] == ',' && !Quoted)
      Items.emplace_back();
    else
      Items.back() += Text[I];
  }
  std::erase(Items, "");
  return Items;
}

std::string withoutQuotes(std::string Text) {
  std::erase(Text, '"');
  return Text;
}

Path absoluteIn(const Path &Directory, const Path &Name) {
  Path Whole = Directory / Name;
  // Out of a linked folder, ".." leads to its target's parent: only the file system can tell.
  std::error_code Failure;
  if (std::find(Whole.begin(), Whole.end(), "..") != Whole.end())
    if (Path Resolved = fs::weakly_canonical(Whole, Failure); !Failure)
      Whole = std::move(Resolved);
  Whole = Whole.lexically_normal();
  return Whole.has_filename() ? Whole : Whole.parent_path();
}

std::string readTextFile(const Path &File, size_t MaxMebibytes) {
  std::error_code Failure;
  const uintmax_t Bytes = fs::file_size(File, Failure);
  if (Failure)
    throw Error(fmt::format("cannot read {}: {}", File.string(),
                            Failure == std::errc::not_supported ? "it is not a regular file"
                                                                : Failure.message()));
  if (Bytes > MaxMebibytes << 20)
    throw Error(fmt::format("{} is larger than the limit of {} MiB", File.string(), MaxMebibytes));
  std::string Text = readFile(File);
  if (Text.starts_with("\xFF\xFE") || Text.starts_with("\xFE\xFF"))
    throw Error(File.string() + " is in UTF-16. Save it as UTF-8");
  constexpr std::string_view ByteOrderMark = "\xEF\xBB\xBF";
  if (Text.starts_with(ByteOrderMark))
    Text.erase(0, ByteOrderMark.size());
  return Text;
}

} // namespace gpuopt
