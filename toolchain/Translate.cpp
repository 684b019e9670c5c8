#include "toolchain/Translate.h"

#include "toolchain/NvrtcCommand.h"
#include "toolchain/Translation.h"

#include <algorithm>

namespace gpuopt {

/// "clang++" for "/usr/bin/clang++-22".
static std::string programName(const std::string &Word) {
  const std::string Name = Path(Word).filename();
  return Name.substr(0, Name.find_last_not_of("-.0123456789") + 1);
}

static bool isAssignment(std::string_view Word) {
  return !Word.starts_with('-') && Word.find('=') < Word.find('/');
}

static bool isNvcc(std::string_view Name) {
  return Name == "nvcc" || Name == "nvcc_wrapper" || Name == "gpuopt-nvcc";
}
static bool isClang(std::string_view Name) {
  return Name.ends_with("clang") || Name.ends_with("clang++");
}

bool namesNvcc(const std::string &Word) { return isNvcc(programName(Word)); }

Words::const_iterator findCompiler(const Words &Arguments) {
  // Only these launchers have options: elsewhere, an option means that the compiler has gone by.
  constexpr std::string_view TakeOptions[] = {"env", "cmake", "gpuopt", "nice", "time"};
  bool MayHaveOptions = false;
  for (auto Word = Arguments.begin(); Word != Arguments.end(); ++Word) {
    if (Word->starts_with('-') && !MayHaveOptions)
      break;
    if (Word->starts_with('-') || isAssignment(*Word))
      continue;
    const std::string Name = programName(*Word);
    if (isNvcc(Name) || isClang(Name))
      return Word;
    MayHaveOptions |= isOneOf(Name, TakeOptions);
  }
  return Arguments.end();
}

/// The options that nvcc would take from Variable, if the command sets it.
static Words optionsIn(std::span<const std::string> Launcher, const std::string &Variable) {
  for (const std::string &Word : Launcher)
    if (Word.starts_with(Variable + "="))
      return splitWords(withoutQuotes(Word.substr(Variable.size() + 1)), Quoting::Nvcc);
  return {};
}

/// Kokkos's wrapper compiles every source as CUDA, and takes the host compiler's options too.
static const Words WrapperOptions{"-x", "cu", "-forward-unknown-to-host-compiler"};

/// Under a name such as c++, a compiler of CUDA is known by an option that only it has.
static std::optional<ScanCommand> translateUnnamed(const CompileCommand &Command,
                                                   const Words &All) {
  constexpr std::string_view OfClang[] = {"--cuda-gpu-arch=", "--cuda-path=", "--offload-arch=sm_"};
  constexpr std::string_view OfNvcc[] = {"-arch=sm_",
                                         "-arch=compute_",
                                         "-gencode",
                                         "-extended-lambda",
                                         "--extended-lambda",
                                         "-expt-extended-lambda",
                                         "--expt-extended-lambda"};
  const auto Has = [&](std::span<const std::string_view> Signs) {
    return std::ranges::any_of(All, [&](auto &Word) { return startsWithOneOf(Word, Signs); });
  };
  const auto First = std::ranges::find_if(All, [](auto &Word) { return Word.starts_with('-'); });
  Words Arguments(First, All.end());
  if (Has(OfClang))
    return translateClang(Command, First == All.begin() ? "" : *(First - 1), Arguments);
  if (!Has(OfNvcc))
    return std::nullopt;
  // Kokkos's launcher hands such a command to the wrapper, and CMake leaves the launcher out.
  Arguments.insert(Arguments.begin(), WrapperOptions.begin(), WrapperOptions.end());
  return translateNvcc(Command, "nvcc_wrapper", Arguments);
}

std::optional<ScanCommand> translate(const CompileCommand &Command) {
  if (!Command.Arguments.empty() && namesNvrtc(Command.Arguments.front()))
    return translateNvrtc(Command);
  const Words All(Command.Arguments.begin(), std::ranges::find(Command.Arguments, "&&"));
  const auto Compiler = findCompiler(All);
  if (Compiler == All.end())
    return translateUnnamed(Command, All);
  if (isClang(programName(*Compiler)))
    return translateClang(Command, *Compiler, Words(Compiler + 1, All.end()));

  const std::span Launcher(All.begin(), Compiler);
  const Words Appended = optionsIn(Launcher, "NVCC_APPEND_FLAGS");
  Words Arguments = optionsIn(Launcher, "NVCC_PREPEND_FLAGS");
  if (programName(*Compiler) == "nvcc_wrapper")
    Arguments.insert(Arguments.end(), WrapperOptions.begin(), WrapperOptions.end());
  Arguments.insert(Arguments.end(), Compiler + 1, All.end());
  Arguments.insert(Arguments.end(), Appended.begin(), Appended.end());
  return translateNvcc(Command, *Compiler, Arguments);
}

} // namespace gpuopt
