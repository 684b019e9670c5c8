#include "toolchain/Translation.h"

namespace gpuopt {
namespace {

constexpr std::string_view NoCompile[] = {
    "-E", "-M", "-MM", "-cc1", "--cuda-host-only", "--offload-host-only"};
constexpr std::string_view Dropped[] = {"-c",         "-S",
                                        "-v",         "--",
                                        "-shared",    "-pedantic-errors",
                                        "-emit-llvm", "-fsyntax-only",
                                        "--coverage", "--offload-link"};
constexpr std::string_view DroppedWithValue[] = {"-o",           "--output",
                                                 "-MF",          "-MT",
                                                 "-MQ",          "-MJ",
                                                 "-L",           "-l",
                                                 "-Xlinker",     "-Xassembler",
                                                 "-Xarch_host",  "-Xcuda-fatbinary",
                                                 "-include-pch", "--serialize-diagnostics"};
constexpr std::string_view DroppedFamilies[] = {
    // Outputs and linking
    "-o", "--output=", "-M", "-Wp,-M", "-save-temps", "--save-temps", "-ftime-trace",
    "-fsave-optimization-record", "-foptimization-record", "-fcoverage", "-ftest-coverage",
    "-fprofile", "-flto", "-L", "-l", "-Wl,", "-Wa,", "-fuse-ld",
    // Diagnostics and plugins
    "-Werror", "-fplugin", "-fpass-plugin",
    // What the scanner sets itself
    "-g", "-fdebug-prefix-map", "-ffile-prefix-map", "--no-cuda-gpu-arch", "--no-offload-arch",
    "--cuda-include-ptx", "--no-cuda-include-ptx", "--cuda-device-only", "--offload-device-only",
    "--cuda-compile-host-device", "--offload-host-device", "--cuda-noopt-device-debug", "-cuid="};
/// Their values look like options, and must not be read as the driver's own.
constexpr std::string_view KeptWithValue[] = {"-mllvm", "-Xpreprocessor"};
constexpr std::string_view InputTypes[] = {".cu",  ".cuh", ".c", ".cc", ".cpp",
                                           ".cxx", ".o",   ".a", ".so"};

class ClangTranslation : Translation {
public:
  ClangTranslation(const CompileCommand &Command, const Path &Program, const Words &Arguments)
      : Translation(Command, "clang", Arguments) {
    Result.Program = Program;
    Result.PreciseSqrt = false;
  }
  std::optional<ScanCommand> run();

private:
  void read(const std::string &Word);
  void readFrontEndOption(const std::string &Option);
  void observe(std::string_view Word);

  std::string Language;
  std::optional<std::string> LanguageOfFile; ///< An -x holds for the inputs that follow it.
  Words AssemblerOptions;
  bool Compiles = true;
};

} // namespace

/// These flags stay in the command: the booleans only describe them.
void ClangTranslation::observe(std::string_view Word) {
  if (Word == "-ffast-math" || Word == "-Ofast" || Word == "-fno-fast-math")
    Result.FastMath = Word != "-fno-fast-math";
  else if (Word.ends_with("-flush-denormals-to-zero"))
    Result.FlushDenormals = !Word.starts_with("-fno-");
  else if (Word.ends_with("cuda-prec-sqrt"))
    Result.PreciseSqrt = !Word.starts_with("-fno-");
  else if (Word.starts_with("-ffp-contract="))
    Result.FuseMultiplyAdd = Word != "-ffp-contract=off";
  else if (Word.ends_with("cuda-noopt-device-debug"))
    Result.DeviceDebug = !Word.starts_with("--no-");
}

void ClangTranslation::readFrontEndOption(const std::string &Option) {
  // A precompiled header suits only the compiler that made it. CMake also includes its source.
  constexpr std::string_view Unwanted[] = {"-load", "-plugin", "-add-plugin", "-include-pch"};
  if (startsWithOneOf(Option, Unwanted)) {
    valueOf(Option); // Its value's own -Xclang.
    valueOf(Option);
  } else if (!startsWithOneOf(Option, DroppedFamilies)) {
    addFlag("-Xclang");
    addFlag(Option);
  }
}

void ClangTranslation::read(const std::string &Word) {
  const std::string AfterEquals = Word.substr(Word.find('=') + 1);
  observe(Word);
  if (isOneOf(Word, NoCompile)) {
    Compiles = false;
  } else if (Word.starts_with("-x")) {
    Language = Word == "-x" ? valueOf(Word) : Word.substr(2);
  } else if (Word.starts_with("--cuda-gpu-arch=") || Word.starts_with("--offload-arch=")) {
    for (const std::string &Name : splitList(AfterEquals))
      addArchitecture(Name);
  } else if (Word.starts_with("--cuda-path=")) {
    considerToolkit(absoluteIn(Result.Directory, AfterEquals));
  } else if (Word == "-Xcuda-ptxas") {
    AssemblerOptions.push_back(valueOf(Word));
  } else if (Word == "-Xclang") {
    readFrontEndOption(valueOf(Word));
  } else if (Word == "-Xarch_device") {
    // The scanner compiles only for the device, so the next word is read as any other.
  } else if (isOneOf(Word, KeptWithValue) || Word.starts_with("-Xarch_sm_")) {
    addFlag(Word);
    addFlag(valueOf(Word));
  } else if (isOneOf(Word, DroppedWithValue)) {
    valueOf(Word);
  } else if (isInput(Word, InputTypes)) {
    if (absoluteIn(Result.Directory, Word) == Result.File)
      LanguageOfFile = Language;
  } else if (!isOneOf(Word, Dropped) && !startsWithOneOf(Word, DroppedFamilies) &&
             !addPreprocessorOption(Word)) {
    addFlag(Word);
  }
}

std::optional<ScanCommand> ClangTranslation::run() {
  while (const std::optional<std::string> Word = next())
    read(*Word);
  Language = LanguageOfFile.value_or(Language);
  const bool IsCuda = Language.empty() || Language == "none"
                          ? Result.File.extension() == ".cu"
                          : Language == "cuda" || Language == "cu";
  if (!Compiles || !IsCuda)
    return std::nullopt;
  addAssemblerOptions(AssemblerOptions);
  Result.OwnOptions = Result.Flags;
  for (const std::string &Option : AssemblerOptions)
    Result.OwnOptions.insert(Result.OwnOptions.end(), {"-Xcuda-ptxas", Option});
  Result.PreciseDivision = !Result.FastMath;
  Result.PreciseSqrt &= !Result.FastMath;
  return std::move(Result);
}

std::optional<ScanCommand> translateClang(const CompileCommand &Command, const Path &Program,
                                          const Words &Arguments) {
  return ClangTranslation(Command, Program, Arguments).run();
}

} // namespace gpuopt
