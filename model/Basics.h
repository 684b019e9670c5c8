/// Small types that every part shares.
///
/// A type that is stored lists its JSON names in `fields`, and an enumeration in `namesOf`.
#pragma once

#include "support/Error.h"
#include "support/Text.h"

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

namespace gpuopt {

constexpr unsigned WarpSize = 32;
/// The shared memory that a block may have on every card, unless the program asks for more.
constexpr unsigned MostSharedBytes = 48 << 10;

template <class Enum> constexpr std::string_view nameOf(Enum Value) {
  return namesOf(Value).at(static_cast<size_t>(Value));
}

/// Where a figure came from.
enum class Basis : uint8_t { Timed, Counted, Hardware, Modelled };
constexpr auto namesOf(Basis) { return std::array{"timed", "counted", "hardware", "modelled"}; }

/// Says why something is absent or uncertain. Scripts match on Code.
struct Note {
  std::string Code;
  std::string Message;

  bool operator==(const Note &) const = default;
  void fields(auto &F) { F("code", Code)("message", Message); }
};

struct Location {
  std::string File;
  unsigned Line = 0;
  unsigned Column = 0;

  auto operator<=>(const Location &) const = default;
  void fields(auto &F) { F("file", File)("line", Line)("column", Column); }
};

using Dim3 = std::array<uint32_t, 3>;
constexpr uint64_t volume(const Dim3 &Size) { return uint64_t{Size[0]} * Size[1] * Size[2]; }

/// Writes "256", "32x8" or "8x8x4".
std::string toString(const Dim3 &Size);

struct LaunchShape {
  Dim3 Grid{1, 1, 1};
  Dim3 Block{1, 1, 1};
  uint32_t DynamicSharedBytes = 0;

  auto operator<=>(const LaunchShape &) const = default;
  void fields(auto &F) {
    F("grid", Grid)("block", Block)("dynamic_shared_bytes", DynamicSharedBytes);
  }
};

/// What the bytes of a buffer or an access mean.
enum class ValueType : uint8_t { Integer, Half, BFloat, Float, Double };
constexpr auto namesOf(ValueType) {
  return std::array{"integer", "half", "bfloat", "float", "double"};
}

} // namespace gpuopt
