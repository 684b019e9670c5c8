/// Every option of nvcc: its spellings, what it takes, and what it means for device code.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace gpuopt {

enum class Takes : uint8_t { Nothing, Value, List };

enum class Meaning : uint8_t {
  None,       ///< It concerns the host, the linker, outputs or diagnostics.
  NotApplied, ///< It changes device code in a way that Clang has no flag for.
  NoCompile,
  Language,
  Define,
  Undefine,
  Include, ///< Clang spells it as nvcc's short name.
  Standard,
  TemplateDepth,
  HostOptions,
  ForwardUnknown,
  AssemblerOptions,
  OptionsFile,
  Architecture,
  GenerateCode,
  Relocatable,
  NotRelocatable,
  MaxRegisters,
  FastMath,
  FlushDenormals,
  PreciseDivision,
  PreciseSqrt,
  FuseMultiplyAdd,
  DeviceDebug,
  DeviceOptimise,
  DefaultStream,
  ExtendedLambda,
  RelaxedConstexpr,
};

struct NvccOption {
  std::string_view Long;
  std::string_view Short;
  Takes Argument = Takes::Nothing;
  Meaning Effect = Meaning::None;
};

struct NvccMatch {
  const NvccOption *Option;
  std::optional<std::string> Value; ///< If it is in the same word, as in -Idir or -std=c++17.
};

std::optional<NvccMatch> matchNvccOption(std::string_view Word);

} // namespace gpuopt
