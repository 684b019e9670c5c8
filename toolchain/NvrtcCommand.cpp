#include "toolchain/NvrtcCommand.h"

#include "support/Installation.h"
#include "toolchain/NvccOptions.h"
#include "toolchain/Translation.h"

#include <algorithm>

namespace gpuopt {
namespace {

/// NVRTC takes a value after `=`, and some as the next word. This makes one word of each option.
Words joinedOptions(const CompileCommand &Command) {
  constexpr std::string_view Short[] = {"-I", "-D", "-U"};
  Words Options;
  for (auto Word = Command.Arguments.begin() + 1; Word != Command.Arguments.end(); ++Word) {
    if (absoluteIn(Command.Directory, *Word) == Command.File)
      continue;
    if (Word->starts_with('-') || Options.empty())
      Options.push_back(*Word);
    else
      Options.back() += (isOneOf(Options.back(), Short) ? "" : "=") + *Word;
  }
  return Options;
}

std::optional<Path> includeFolderOf(const std::string &Option) {
  for (const std::string_view Name : {"-I", "--include-path="})
    if (Option.starts_with(Name))
      return Option.substr(std::min(Option.find_first_not_of(" =", Name.size()), Option.size()));
  return std::nullopt;
}

/// What nvcc would be given for the same effect on the source.
Words forNvcc(const std::string &Option, const Path &Directory) {
  if (const std::optional<Path> Folder = includeFolderOf(Option)) {
    // The scanner brings a whole toolkit, where a wheel has a part of one.
    if (std::error_code Ignored; exists(Directory / *Folder / "cuda_runtime.h", Ignored))
      return {};
    const bool IsInstalled = std::ranges::any_of(*Folder, [](const Path &Name) {
      return Name == "site-packages" || Name == "dist-packages";
    });
    return {IsInstalled ? "-isystem" : "-I", *Folder};
  }
  return matchNvccOption(Option) ? Words{Option} : Words{};
}

bool namesArchitecture(const std::string &Option) {
  return Option.starts_with("-arch") || Option.starts_with("--gpu-architecture");
}

} // namespace

bool namesNvrtc(const Path &Program) { return Program.filename().string().starts_with("libnvrtc"); }

std::optional<ScanCommand> translateNvrtc(const CompileCommand &Command) {
  Words Own = joinedOptions(Command);
  // Without an architecture of its own, it is built for the card at hand.
  Words Arguments{"-x=cu"};
  if (std::ranges::none_of(Own, namesArchitecture))
    Arguments.emplace_back("-arch=native");
  for (const std::string &Option : Own)
    std::ranges::copy(forNvcc(Option, Command.Directory), std::back_inserter(Arguments));
  std::optional<ScanCommand> Result = translateNvcc(Command, "nvcc", Arguments);
  if (Result) {
    std::erase_if(Own, namesArchitecture);
    Result->Program = Command.Arguments.front();
    Result->OwnOptions = std::move(Own);
  }
  return Result;
}

Words nvrtcInvocation(const ScanCommand &Command, const std::string &Architecture,
                      const Path &Cubin) {
  std::error_code Ignored;
  const Path Library =
      exists(Command.Directory / Command.Program, Ignored)
          ? Command.Directory / Command.Program
          : findInToolkit("lib64/libnvrtc.so").value_or(Command.Program.filename());
  Words Run{privateFolder() / "gpuopt-nvrtc", Library, Command.File, Cubin,
            "-arch=" + Architecture};
  for (const std::string &Option : Command.OwnOptions)
    // NVRTC refuses an option that is given twice.
    if (const std::string Name = Option == "--generate-line-info" ? "-lineinfo" : Option;
        Name != "-lineinfo" || std::ranges::count(Run, Name) == 0)
      Run.push_back(Name);
  return Run;
}

} // namespace gpuopt
