/// Compiled code to launch on a capsule, and how its launch differs from the captured one.
#pragma once

#include "model/Basics.h"

#include <map>
#include <vector>

namespace gpuopt {

/// The twin sees the Rows x Columns matrix at Address transposed.
struct Rearrangement {
  uint64_t Address = 0;
  uint64_t Rows = 0;
  uint64_t Columns = 0;
  unsigned ElementBytes = 0;

  bool operator==(const Rearrangement &) const = default;
  void fields(auto &F) {
    F("address", Address)("rows", Rows)("columns", Columns)("element_bytes", ElementBytes);
  }
};

/// Another value for the number at Offset in the packed arguments.
struct ArgumentValue {
  unsigned Offset = 0;
  unsigned Bytes = 0;
  uint64_t Bits = 0;

  bool operator==(const ArgumentValue &) const = default;
  void fields(auto &F) { F("offset", Offset)("bytes", Bytes)("bits", Bits); }
};

/// One that lies past the end of Packed is of a new parameter, and makes it longer. Throws Error
/// if one lies beyond what any kernel can take.
void changeArguments(std::vector<uint8_t> &Packed, const std::vector<ArgumentValue> &Changes);

/// A kernel to launch with the loaded capsule's arguments and memory.
struct TwinImage {
  std::string File;   ///< A cubin or PTX. Empty for the capsule's own module.
  std::string Symbol; ///< Empty for the capsule's own symbol and launch shape.
  LaunchShape Launch;
  std::vector<Rearrangement> Rearranged;
  /// The capsule's name for each of the twin's variables whose name differs from it.
  std::map<std::string, std::string> Variables;
  std::vector<ArgumentValue> Changed; ///< In order.

  void fields(auto &F) {
    F("file", File)("symbol", Symbol)("launch", Launch)("rearranged", Rearranged);
    F("variables", Variables)("changed", Changed);
  }
};

} // namespace gpuopt
