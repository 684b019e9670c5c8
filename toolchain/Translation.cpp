#include "toolchain/Translation.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>

namespace gpuopt {
namespace fs = std::filesystem;

bool isOneOf(std::string_view Word, std::span<const std::string_view> Names) {
  return std::ranges::find(Names, Word) != Names.end();
}

bool startsWithOneOf(std::string_view Word, std::span<const std::string_view> Prefixes) {
  return std::ranges::any_of(Prefixes,
                             [&](std::string_view Prefix) { return Word.starts_with(Prefix); });
}

std::optional<unsigned> parseNumber(std::string_view Text) {
  unsigned Number = 0;
  const auto [End, Failure] = std::from_chars(Text.data(), Text.data() + Text.size(), Number);
  return Failure == std::errc() && End == Text.data() + Text.size() ? std::optional(Number)
                                                                    : std::nullopt;
}

Translation::Translation(const CompileCommand &Command, std::string Compiler,
                         const Words &Arguments)
    : Rest(Arguments.begin(), Arguments.end()),
      Result{.Directory = Command.Directory,
             .File = absoluteIn(Command.Directory, Command.File),
             .Compiler = std::move(Compiler)} {}

bool Translation::isInput(const std::string &Word, std::span<const std::string_view> Types) const {
  return !Word.starts_with('-') && (isOneOf(Path(Word).extension().string(), Types) ||
                                    absoluteIn(Result.Directory, Word) == Result.File);
}

std::optional<std::string> Translation::next() {
  while (!Rest.empty()) {
    std::string Word = valueOf("");
    if (!Word.starts_with('@'))
      return Word;
    insertFile(Word.substr(1), Quoting::Shell);
  }
  return std::nullopt;
}

std::string Translation::valueOf(std::string_view Option) {
  if (Rest.empty()) {
    note("bad-option", fmt::format("{} has no value", Option));
    return "";
  }
  std::string Word = std::move(Rest.front());
  Rest.pop_front();
  return Word;
}

void Translation::insertFile(const std::string &Name, Quoting Rules) {
  // Counting all files, and not their depth, also stops a file that names itself twice.
  constexpr unsigned MaxFiles = 32;
  constexpr size_t MaxMebibytes = 2;
  try {
    if (++FilesRead > MaxFiles)
      throw Error(fmt::format("a command may read at most {} such files", MaxFiles));
    const Words Inserted = splitWords(readTextFile(Result.Directory / Name, MaxMebibytes), Rules);
    Rest.insert(Rest.begin(), Inserted.begin(), Inserted.end());
  } catch (const Error &Cause) {
    note("unreadable-options-file",
         fmt::format("the options in {} are left out: {}", Name, Cause.what()));
  }
}

void Translation::note(std::string Code, std::string Message) {
  constexpr size_t MaxNotes = 100;
  Note New{std::move(Code), fmt::format("{}: {}", Result.File.string(), Message)};
  if (Result.Notes.size() < MaxNotes && std::ranges::find(Result.Notes, New) == Result.Notes.end())
    Result.Notes.push_back(std::move(New));
}

void Translation::addInclude(std::string_view Option, const std::string &Name) {
  if (Name.empty())
    return;
  const Path Whole = absoluteIn(Result.Directory, Name);
  std::error_code Ignored;
  // A forced include that is not in the working folder is searched for on the include path.
  const bool IsSearched =
      (Option == "-include" || Option == "-imacros") && !fs::exists(Whole, Ignored);
  if (Option == "-I") {
    addFlag("-I" + Whole.string());
  } else {
    addFlag(std::string(Option));
    addFlag(IsSearched ? Name : Whole.string());
  }
}

bool Translation::addPreprocessorOption(const std::string &Word) {
  constexpr std::string_view Options[] = {"-D",        "-U",         "-I",       "-isystem",
                                          "-iquote",   "-idirafter", "-include", "-imacros",
                                          "-isysroot", "--sysroot"};
  const auto *Option =
      std::ranges::find_if(Options, [&](std::string_view Name) { return Word.starts_with(Name); });
  if (Option == std::end(Options) || Word == "-isystem-after")
    return false;
  std::string Value = Word == *Option ? valueOf(Word) : Word.substr(Option->size());
  if (Word.starts_with("--sysroot="))
    Value.erase(0, 1);
  if (*Option != "-D" && *Option != "-U")
    addInclude(*Option, Value);
  else if (!Value.empty())
    addFlag(std::string(*Option) + Value);
  return true;
}

void Translation::addArchitecture(std::string_view Name) {
  constexpr std::string_view Unnamed[] = {"native", "all", "all-major"};
  constexpr std::string_view Kinds[] = {"sm_", "compute_", "lto_"};
  if (isOneOf(Name, Unnamed))
    return;
  const std::string_view Version = Name.substr(Name.find('_') + 1);
  const bool HasSuffix = Version.ends_with('a') || Version.ends_with('f');
  if (!startsWithOneOf(Name, Kinds) ||
      !parseNumber(Version.substr(0, Version.size() - HasSuffix))) {
    note("bad-option", fmt::format("'{}' is not a CUDA architecture", Name));
    return;
  }
  std::string Real = fmt::format("sm_{}", Version);
  if (std::ranges::find(Result.Architectures, Real) == Result.Architectures.end())
    Result.Architectures.push_back(std::move(Real));
}

void Translation::setMaxRegisters(std::string_view Value) {
  const std::optional<unsigned> Count = parseNumber(Value);
  if (!Count)
    note("bad-option", fmt::format("'{}' is not a number of registers", Value));
  Result.MaxRegisters = Count == 0U ? std::nullopt : Count;
}

void Translation::addAssemblerOptions(const Words &Options) {
  constexpr std::string_view Limits[] = {"-maxrregcount", "--maxrregcount"};
  constexpr std::string_view Harmless[] = {"-v",
                                           "--verbose",
                                           "-w",
                                           "--warn",
                                           "-Werror",
                                           "-O3",
                                           "-lineinfo",
                                           "--generate-line-info",
                                           "-suppress",
                                           "--suppress",
                                           "--disable-warnings"};
  for (size_t I = 0; I < Options.size(); ++I) {
    const std::string &Option = Options[I];
    if (isOneOf(Option, Limits) && I + 1 < Options.size())
      setMaxRegisters(Options[++I]);
    else if (startsWithOneOf(Option, Limits))
      setMaxRegisters(Option.substr(Option.find('=') + 1));
    else if (Option.starts_with('-') && !startsWithOneOf(Option, Harmless))
      note("option-not-applied", fmt::format("ptxas's option {} is not applied to twins", Option));
  }
}

void Translation::considerToolkit(const Path &Root) {
  std::error_code Ignored;
  if (fs::exists(Root / "include/cuda.h", Ignored) && fs::exists(Root / "nvvm/libdevice", Ignored))
    Result.Toolkit = Root;
}

} // namespace gpuopt
