#include "toolchain/Compilations.h"

#include "support/Paths.h"
#include "toolchain/Flags.h"
#include "toolchain/Request.h"
#include "toolchain/UnitFinder.h"

namespace gpuopt {

static std::vector<ScanCommand> commandsOf(const std::vector<UnitHeader> &Units,
                                           const Words &Flags) {
  std::map<std::string, CompileCommand> BySource;
  for (const UnitHeader &Each : Units) {
    const auto [Entry, IsNew] = BySource.try_emplace(Each.Source);
    CompileCommand &Command = Entry->second;
    if (IsNew) {
      std::error_code Ignored;
      Command = {std::filesystem::is_directory(Each.Directory, Ignored) ? Path(Each.Directory)
                                                                        : realPath("."),
                 Each.Source,
                 {"clang++", "-x", "cuda", "-O" + std::to_string(Each.OptLevel)}};
      for (const Words *More : {&Each.Flags, &Flags})
        Command.Arguments.insert(Command.Arguments.end(), More->begin(), More->end());
    }
    Command.Arguments.push_back("--cuda-gpu-arch=" + Each.Architecture);
  }
  std::vector<ScanCommand> Commands;
  for (const auto &[Source, Command] : BySource)
    if (std::optional<ScanCommand> Translated = translate(Command))
      Commands.push_back(std::move(*Translated));
  return Commands;
}

Compilations::Compilations(const std::optional<Path> &Database,
                           const std::vector<UnitHeader> &Units, const Words &Flags,
                           std::optional<unsigned> Capability)
    : Flags(Flags), Capability(Capability) {
  if (Database)
    Known = cudaCommandsIn(*Database, Flags);
  std::ranges::move(commandsOf(Units, Flags), std::back_inserter(Known));
}

ScanCommand Compilations::commandFor(const Path &Source) const {
  const Path Real = realPath(Source);
  const auto Found = std::ranges::find(Known, Real, [](auto &Each) { return realPath(Each.File); });
  return Found != Known.end() ? *Found : commandFromFlags(Source, Flags);
}

std::set<Path> Compilations::sources() const {
  std::set<Path> All;
  for (const ScanCommand &Each : Known)
    All.insert(realPath(Each.File));
  return All;
}

std::set<Path> Compilations::readersOf(const std::set<Path> &Files, const std::set<Path> &Sources,
                                       Compiler &Tools) const {
  const bool HasHeader = !std::ranges::includes(Sources, Files);
  std::set<Path> Readers;
  std::map<Path, std::future<std::string>> Lists;
  for (const Path &Source : Sources) {
    if (Files.contains(Source))
      Readers.insert(Source);
    else if (HasHeader)
      Lists[Source] = Tools.includes(requestOf(commandFor(Source)));
  }
  for (auto &[Source, List] : Lists) {
    try {
      const std::string Names = List.get();
      if (std::ranges::any_of(linesOf(Names), [&](std::string_view Name) {
            return Files.contains(realPath(Name));
          }))
        Readers.insert(Source);
    } catch (const Error &) { // What cannot be read now cannot be checked later.
    }
  }
  return Readers;
}

std::string Compilations::architectureOf(const ScanCommand &Command) const {
  return Capability ? architectureFor(Command, *Capability) : newestArchitecture(Command);
}

ScanRequest Compilations::requestOf(const ScanCommand &Command) const {
  return requestFor(Command, architectureOf(Command));
}

} // namespace gpuopt
