#include "toolchain/Flags.h"

#include "support/Installation.h"
#include "toolchain/Translation.h"

#include <algorithm>

namespace gpuopt {

/// nvcc's spelling of one of Clang's options. Any other word stays as it is.
static Words forNvcc(const std::string &Word) {
  constexpr std::pair<std::string_view, std::string_view> Same[] = {
      {"-ffast-math", "--use_fast_math"},
      {"-fgpu-rdc", "-rdc=true"},
      {"-fcuda-rdc", "-rdc=true"},
      {"-ffp-contract=off", "--fmad=false"},
      {"-fgpu-flush-denormals-to-zero", "--ftz=true"},
      {"-Xcuda-ptxas", "-Xptxas"},
      {"-iquote", "-I"},
      {"-idirafter", "-isystem"},
      {"-imacros", "-include"},
      {"-xcuda", "-x=cu"}};
  for (const auto &[Clang, Nvcc] : Same)
    if (Word == Clang)
      return {std::string(Nvcc)};
  if (Word == "--cuda-device-only" || Word.starts_with("--cuda-path="))
    return {};
  if (!Word.starts_with("--cuda-gpu-arch=") && !Word.starts_with("--offload-arch="))
    return {Word};
  Words Each;
  for (const std::string &Name : splitList(Word.substr(Word.find('=') + 1)))
    Each.push_back("-arch=" + Name);
  return Each;
}

ScanCommand commandFromFlags(const Path &File, const Words &Flags) {
  const Path Here = std::filesystem::current_path();
  Path Program = findInToolkit("bin/nvcc").value_or("nvcc");
  // Nothing says that the user's own build lacks the last two, and they only allow more.
  Words Arguments{"-forward-unknown-to-host-compiler", "--extended-lambda",
                  "--expt-relaxed-constexpr"};
  for (const std::string &Word : Flags) {
    if (Word.starts_with("--cuda-path="))
      Program = Path(Word.substr(Word.find('=') + 1)) / "bin/nvcc";
    std::ranges::copy(forNvcc(Word), std::back_inserter(Arguments));
  }
  const auto NamesArchitecture = [](const std::string &Word) {
    constexpr std::string_view Options[] = {"-arch", "--gpu-architecture", "-gencode",
                                            "--generate-code"};
    return startsWithOneOf(Word, Options);
  };
  // Otherwise the source would see nvcc's default, which is the oldest that it supports.
  if (std::ranges::none_of(Arguments, NamesArchitecture))
    Arguments.insert(Arguments.begin(), "-arch=native");
  Arguments.insert(Arguments.end(), {"-x=cu"});
  std::optional<ScanCommand> Command =
      translateNvcc({Here, absoluteIn(Here, File), {}}, Program, Arguments);
  if (!Command)
    throw Error("the flags after -- ask for no compilation, or the last one has no value");
  return std::move(*Command);
}

} // namespace gpuopt
