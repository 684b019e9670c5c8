/// A fix as a change to the user's source.
#pragma once

#include "model/Check.h"
#include "model/LaunchChange.h"

#include <map>
#include <optional>
#include <vector>

namespace gpuopt {

/// Puts Text in place of Length bytes at Offset. Start and End name the same bytes, and End is
/// just past the last.
struct Replacement {
  Location Start;
  unsigned EndLine = 0;
  unsigned EndColumn = 0;
  uint64_t Offset = 0;
  uint64_t Length = 0;
  std::string Text;
  /// The same, where it is not UTF-8 and so would not survive as a JSON string.
  std::optional<std::vector<uint8_t>> Bytes;

  auto operator<=>(const Replacement &) const = default;
  void fields(auto &F) {
    Start.fields(F);
    F("end_line", EndLine)("end_column", EndColumn)("offset", Offset)("length", Length);
    F("text", Text)("bytes", Bytes);
  }
};

struct SourceEdit {
  std::vector<Replacement> Replacements;
  std::map<std::string, std::string> FileHashes; ///< Of each file that it was made for.
  std::string Diff;                              ///< Unified, to show.
  std::string Risk;     ///< Why the results may change. Empty if they stay exactly as they are.
  bool Partial = false; ///< Something is left to do by hand, and Risk says what.
  std::optional<LaunchShape> Launch; ///< What it makes of the recorded launch, if it changes that.
  std::string Source;                ///< The file whose compilation it was made from.
  std::optional<FixClass> Class;
  /// What it does to any launch of its kernel, in order.
  std::optional<std::vector<LaunchChange>> LaunchChanges;

  void fields(auto &F) {
    F("replacements", Replacements)("file_hashes", FileHashes)("diff", Diff)("risk", Risk);
    F("partial", Partial)("launch", Launch)("source", Source)("class", Class);
    F("launch_changes", LaunchChanges);
  }
};

} // namespace gpuopt
