#include "support/Text.h"

#include <fmt/core.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

#include <codecvt>
#include <locale>

namespace gpuopt {

std::string hashOf(std::string_view Bytes) {
  return fmt::format("{:016x}", XXH3_64bits(Bytes.data(), Bytes.size()));
}

bool isUtf8(std::string_view Text) {
  std::wstring_convert<std::codecvt_utf8<char32_t>, char32_t> Decoder("", U"");
  Decoder.from_bytes(Text.data(), Text.data() + Text.size());
  return Decoder.converted() == Text.size();
}

std::vector<std::string_view> linesOf(std::string_view Text) {
  std::vector<std::string_view> Lines;
  while (!Text.empty()) {
    const size_t End = std::min(Text.find_first_of("\r\n"), Text.size());
    if (End > 0)
      Lines.push_back(Text.substr(0, End));
    Text.remove_prefix(std::min(End + 1, Text.size()));
  }
  return Lines;
}

} // namespace gpuopt
