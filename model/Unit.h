/// One source file compiled for one architecture: what the plugin embeds in a program, and what
/// the scanner makes from an nvcc command. Facts and every twin are derived from it.
#pragma once

#include "model/Edit.h"

#include <map>
#include <optional>
#include <vector>

namespace gpuopt {

constexpr unsigned UnitFormat = 1;

/// A parameter, or a member at Offset bytes into one.
struct Parameter {
  std::string Name;
  unsigned Index = 0;
  unsigned Offset = 0;

  void fields(auto &F) { F("name", Name)("index", Index)("offset", Offset); }
};

/// A parameter or a member of one, where it lies in the packed arguments.
struct KernelArgument {
  enum Form : uint8_t { Pointer, Integer, Real, Other };
  std::string Name;
  Form Kind = Other;
  unsigned Offset = 0;
  unsigned Bytes = 0;

  void fields(auto &F) { F("name", Name)("kind", Kind)("offset", Offset)("bytes", Bytes); }
};
constexpr auto namesOf(KernelArgument::Form) {
  return std::array{"pointer", "integer", "real", "other"};
}

/// A launch in the source, with those of its parts that can have only one value.
struct LaunchSite {
  Location Where;
  std::optional<Dim3> Grid, Block;
  std::optional<double> SharedBytes;
  std::map<std::string, double> Values; ///< By the name of a KernelArgument.

  void fields(auto &F) {
    F("where", Where)("grid", Grid)("block", Block)("shared_bytes", SharedBytes)("values", Values);
  }
};

/// What the syntax tree knows of a kernel and the bitcode does not.
struct KernelSource {
  std::string Symbol;
  std::string Name; ///< Demangled, without return type and parameters.
  Location Where;
  std::optional<Location> Bounds; ///< Of its __launch_bounds__.
  std::vector<Parameter> Parameters;
  /// The block shapes at its launch sites. Empty unless all of them in the file are constant.
  std::vector<Dim3> Blocks;
  std::vector<KernelArgument> Arguments;
  std::vector<LaunchSite> Launches;

  void fields(auto &F) {
    F("symbol", Symbol)("name", Name)("where", Where)("bounds", Bounds);
    F("parameters", Parameters)("blocks", Blocks);
    F("arguments", Arguments)("launches", Launches);
  }
};

/// An expression on floats that a literal or a library call turns into double arithmetic.
struct Promotion {
  Location Begin;
  Location End;
  Location Where;    ///< The literal or call.
  std::string Cause; ///< Its spelling.

  auto operator<=>(const Promotion &) const = default;
  void fields(auto &F) { F("begin", Begin)("end", End)("where", Where)("cause", Cause); }
};

/// An array or struct declared in a device function. Where is the start of its statement.
struct LocalVariable {
  std::string Name;
  Location Where;

  auto operator<=>(const LocalVariable &) const = default;
  void fields(auto &F) { F("name", Name)("where", Where); }
};

struct UnitHeader {
  std::string Source;
  std::string Compiler = "clang"; ///< "nvcc" if that compiled the program's own kernels.
  std::string Architecture;       ///< As "sm_90".
  std::string Features;           ///< As "+ptx88".
  unsigned OptLevel = 3;
  bool FuseMultiplyAdd = true;
  /// nvcc's --prec-div and --prec-sqrt. Absent where Clang's own choice holds.
  std::optional<bool> PreciseDivision;
  std::optional<bool> PreciseSqrt;
  std::optional<unsigned> MaxRegisters;
  std::vector<KernelSource> Kernels;
  std::vector<Promotion> Promotions;
  std::vector<LocalVariable> Locals;
  /// Headers that are not the user's: a finding in one is reported at the line that calls it.
  std::vector<std::string> SystemFiles;
  /// The real path of each file whose name -fdebug-prefix-map has changed in the line info.
  std::map<std::string, std::string> RenamedFiles;
  std::map<std::string, std::string> FileHashes; ///< Of the user's files, as they were compiled.
  /// Where the plugin's Clang ran, and its options that decide what the source means.
  std::string Directory;
  std::vector<std::string> Flags;

  void fields(auto &F) {
    F("source", Source)("compiler", Compiler)("architecture", Architecture)("features", Features);
    F("opt_level", OptLevel)("fuse_multiply_add", FuseMultiplyAdd)("max_registers", MaxRegisters);
    F("precise_division", PreciseDivision)("precise_sqrt", PreciseSqrt);
    F("kernels", Kernels)("promotions", Promotions)("locals", Locals);
    F("system_files", SystemFiles)("renamed_files", RenamedFiles);
    F("file_hashes", FileHashes)("directory", Directory)("flags", Flags);
  }
};

struct Unit {
  UnitHeader Header;
  std::string Bitcode; ///< Unoptimised, with line info and the libdevice functions that it calls.
};

/// "GPUOPTUN", then the format, the header's size and the bitcode's size as little-endian 64-bit
/// numbers, then the header as JSON, then the bitcode.
std::string packUnit(const Unit &Contents);

/// Throws Error, naming Origin, if Bytes are damaged or of a newer format.
Unit unpackUnit(std::string_view Bytes, std::string_view Origin);
UnitHeader unpackUnitHeader(std::string_view Bytes, std::string_view Origin);

} // namespace gpuopt
