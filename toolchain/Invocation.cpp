#include "toolchain/Invocation.h"

#include "support/Installation.h"
#include "toolchain/NvccOptions.h"
#include "toolchain/Translation.h"

#include <unistd.h>

#include <algorithm>
#include <sstream>

namespace gpuopt {
namespace fs = std::filesystem;

namespace {

/// Puts the content of options files in their place, and tells inputs from the values of options.
class Expansion : Translation {
public:
  Expansion(const Path &Directory, const Words &Arguments, bool IsNvcc)
      : Translation({Directory, Directory, {}}, "", Arguments) {
    while (const std::optional<std::string> Word = next()) {
      if (!Word->starts_with('-'))
        Inputs.push_back(*Word);
      IsNvcc ? readNvcc(*Word) : readClang(*Word);
    }
  }

  const std::vector<Note> &problems() const { return Result.Notes; }

  Words Flat, Inputs;
  std::string Output;

private:
  void readNvcc(const std::string &Word);
  void readClang(const std::string &Word);
};

} // namespace

void Expansion::readNvcc(const std::string &Word) {
  const std::optional<NvccMatch> Match = matchNvccOption(Word);
  if (!Match || Match->Option->Argument == Takes::Nothing)
    return Flat.push_back(Word);
  const std::string Value = Match->Value ? *Match->Value : valueOf(Word);
  if (Match->Option->Effect == Meaning::OptionsFile) {
    const Words Files = splitList(Value);
    for (size_t Index = Files.size(); Index-- > 0;)
      insertFile(withoutQuotes(Files[Index]), Quoting::Nvcc);
    return;
  }
  if (Match->Option->Short == "-o")
    Output = Value;
  Flat.push_back(Word);
  if (!Match->Value)
    Flat.push_back(Value);
}

void Expansion::readClang(const std::string &Word) {
  constexpr std::string_view NameFiles[] = {"-o",  "-include", "-imacros",    "-MF",
                                            "-MT", "-MQ",      "-include-pch"};
  Flat.push_back(Word);
  if (isOneOf(Word, NameFiles))
    Flat.push_back(valueOf(Word));
  if (Word.starts_with("-o"))
    Output = Word == "-o" ? Flat.back() : Word.substr(2);
}

static Words foldersIn(const char *Variable) {
  Words Folders;
  std::istringstream List(environmentVariable(Variable).value_or(""));
  for (std::string Folder; std::getline(List, Folder, ':');)
    Folders.push_back(Folder.empty() ? "." : Folder);
  return Folders;
}

std::optional<Path> findProgram(const std::string &Name) {
  std::error_code Ignored;
  for (const Path Folder : Name.find('/') == std::string::npos ? foldersIn("PATH") : Words{"."})
    if (const Path File = Folder / Name;
        fs::is_regular_file(File, Ignored) && access(File.c_str(), X_OK) == 0)
      return absoluteIn(fs::current_path(), File);
  return std::nullopt;
}

/// Adds, as options, what the compiler takes from its environment. A cluster's modules set these.
static Words withEnvironment(Words Arguments, bool IsNvcc) {
  const auto FlagsIn = [&](const char *Variable) {
    return splitWords(IsNvcc ? environmentVariable(Variable).value_or("") : "", Quoting::Nvcc);
  };
  Words All = FlagsIn("NVCC_PREPEND_FLAGS");
  std::ranges::move(Arguments, std::back_inserter(All));
  std::ranges::move(FlagsIn("NVCC_APPEND_FLAGS"), std::back_inserter(All));
  for (const std::string &Folder : foldersIn("CPATH"))
    All.push_back("-I" + Folder);
  for (const std::string &Folder : foldersIn("CPLUS_INCLUDE_PATH"))
    All.insert(All.end(), {"-isystem", Folder});
  return All;
}

static bool isSource(const Path &File) {
  constexpr std::string_view Types[] = {".cu", ".cuh", ".c", ".cc", ".cpp", ".cxx", ".c++", ".C"};
  std::error_code Ignored;
  return isOneOf(File.extension().string(), Types) && fs::is_regular_file(File, Ignored);
}

Invocation readInvocation(const Path &Directory, const Words &Command) {
  const auto Named = findCompiler(Command);
  const auto Compiler = Named == Command.end() ? Command.begin() : Named;
  const bool IsNvcc = namesNvcc(*Compiler);
  const Expansion Expanded(Directory, withEnvironment({Compiler + 1, Command.end()}, IsNvcc),
                           IsNvcc);
  Invocation Found{Directory, {Command.begin(), Compiler}, {}, Expanded.Output};
  // Its folder tells which toolkit the build uses.
  Found.Arguments.push_back(findProgram(*Compiler).value_or(*Compiler));
  std::ranges::copy(Expanded.Flat, std::back_inserter(Found.Arguments));
  for (const std::string &Input : Expanded.Inputs) {
    const Path File = absoluteIn(Directory, Input);
    if (!isSource(File) || std::ranges::count(Found.Sources, File) != 0)
      continue;
    if (translate({Directory, File, Found.Arguments}))
      Found.Sources.push_back(File);
    else if (Named == Command.end() && File.extension() == ".cu")
      throw Error(Command.front() + " is not known as nvcc or Clang. Put `gpuopt cc` directly " +
                  "before the compiler that it starts");
  }
  if (!Found.Sources.empty() && !Expanded.problems().empty())
    throw Error(Expanded.problems().front().Message);
  return Found;
}

} // namespace gpuopt
