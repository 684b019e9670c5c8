/// Turns a project's nvcc or Clang command into what the scanner needs to make the same device
/// code.
#pragma once

#include "model/Basics.h"
#include "toolchain/CompileCommands.h"

#include <optional>

namespace gpuopt {

struct ScanCommand {
  Path Directory;
  Path File;
  std::string Compiler; ///< "nvcc" or "clang".
  Path Program;         ///< As the command names it.
  /// The options for Program that shape device code, without the input, outputs and architectures.
  std::vector<std::string> OwnOptions;
  /// For Clang's driver, without the input, outputs, language, architectures and toolkit.
  std::vector<std::string> Flags;
  /// As "sm_90" or "sm_90a". For nvcc, the virtual ones, which decide what the source sees. Empty
  /// if the command names none, or says "native" or "all".
  std::vector<std::string> Architectures;
  /// Those of them that are built without PTX, and so serve no later generation of cards.
  std::vector<std::string> WithoutPtx;
  /// What nvcc builds for, if the command names no architecture at all.
  std::optional<std::string> DefaultArchitecture;
  std::optional<unsigned> MaxRegisters;
  std::optional<Path> Toolkit; ///< Only if the command leads to one that Clang can read.
  bool FastMath = false;
  bool FlushDenormals = false;
  bool PreciseDivision = true;
  bool PreciseSqrt = true;
  bool FuseMultiplyAdd = true;
  bool DeviceDebug = false;
  /// "unknown-option", "bad-option", "option-not-applied" or "unreadable-options-file".
  std::vector<Note> Notes;
};

/// Nothing if the command does not compile CUDA. What it cannot follow becomes a note.
std::optional<ScanCommand> translate(const CompileCommand &Command);

} // namespace gpuopt
