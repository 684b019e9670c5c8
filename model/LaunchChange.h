/// A new launch as arithmetic on the old one, so that it holds for every size.
#pragma once

#include "model/Basics.h"

#include <vector>

namespace gpuopt {

/// A whole number that follows from the old launch.
struct LaunchTerm {
  enum Form : uint8_t {
    Number,
    Grid, ///< Along axis Value, like Block.
    Block,
    SharedBytes,
    Argument, ///< The signed integer of Bytes at byte Value of the packed arguments.
    Add,
    Subtract,
    Multiply,
    Divide,
    DivideUp,
    Min,
    Max,
  };
  Form Kind = Number;
  int64_t Value = 0;
  unsigned Bytes = 0;
  std::vector<LaunchTerm> Operands;

  bool operator==(const LaunchTerm &) const = default;
  void fields(auto &F) { F("kind", Kind)("value", Value)("bytes", Bytes)("operands", Operands); }
};
constexpr auto namesOf(LaunchTerm::Form) {
  return std::array{"number",   "grid",     "block",  "shared-bytes", "argument", "add",
                    "subtract", "multiply", "divide", "divide-up",    "min",      "max"};
}

/// Another value for an integer argument, or the value of a parameter that is added at the end.
struct ArgumentChange {
  std::string Name;
  unsigned Offset = 0;
  unsigned Bytes = 0;
  LaunchTerm Value;

  bool operator==(const ArgumentChange &) const = default;
  void fields(auto &F) { F("name", Name)("offset", Offset)("bytes", Bytes)("value", Value); }
};

/// It starts as the launch that was, unchanged.
struct LaunchChange {
  std::array<LaunchTerm, 3> Grid{
      {{LaunchTerm::Grid, 0}, {LaunchTerm::Grid, 1}, {LaunchTerm::Grid, 2}}};
  std::array<LaunchTerm, 3> Block{
      {{LaunchTerm::Block, 0}, {LaunchTerm::Block, 1}, {LaunchTerm::Block, 2}}};
  LaunchTerm SharedBytes{LaunchTerm::SharedBytes};
  std::vector<ArgumentChange> Arguments;

  bool operator==(const LaunchChange &) const = default;
  void fields(auto &F) {
    F("grid", Grid)("block", Block)("shared_bytes", SharedBytes)("arguments", Arguments);
  }
};

} // namespace gpuopt
