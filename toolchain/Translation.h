/// What the translations of nvcc's and Clang's commands share: the words left, and the result.
#pragma once

#include "toolchain/Translate.h"
#include "toolchain/Words.h"

#include <deque>
#include <span>

namespace gpuopt {

bool isOneOf(std::string_view Word, std::span<const std::string_view> Names);
bool startsWithOneOf(std::string_view Word, std::span<const std::string_view> Prefixes);
std::optional<unsigned> parseNumber(std::string_view Text);

/// The first word that names nvcc or Clang, after launchers such as ccache; or else the end.
Words::const_iterator findCompiler(const Words &Arguments);
bool namesNvcc(const std::string &Word);

class Translation {
public:
  Translation(const CompileCommand &Command, std::string Compiler, const Words &Arguments);

  /// The next word, with each @FILE replaced by the words in it.
  std::optional<std::string> next();
  /// The next word as it stands, or "" with a note if Option was the last.
  std::string valueOf(std::string_view Option);
  /// Makes the words of a file the next to be read.
  void insertFile(const std::string &Name, Quoting Rules);
  /// True for a file of one of these types, and for the source, which with -x may have any.
  bool isInput(const std::string &Word, std::span<const std::string_view> Types) const;

  void note(std::string Code, std::string Message);
  void addFlag(std::string Flag) { Result.Flags.push_back(std::move(Flag)); }
  void addInclude(std::string_view Option, const std::string &Name);
  /// Adds Word if it is one of GCC's options for macros and includes, which may take the next word.
  bool addPreprocessorOption(const std::string &Word);
  /// Takes "compute_90" or "sm_90".
  void addArchitecture(std::string_view Name);
  void setMaxRegisters(std::string_view Value);
  void addAssemblerOptions(const Words &Options);
  /// Sets the toolkit if Clang can read one at Root.
  void considerToolkit(const Path &Root);

  std::deque<std::string> Rest;
  ScanCommand Result;

private:
  unsigned FilesRead = 0;
};

/// Program is the compiler as the command names it.
std::optional<ScanCommand> translateNvcc(const CompileCommand &Command, const Path &Program,
                                         const Words &Arguments);
std::optional<ScanCommand> translateClang(const CompileCommand &Command, const Path &Program,
                                          const Words &Arguments);

} // namespace gpuopt
