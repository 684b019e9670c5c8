#include "toolchain/DeviceLink.h"

#include "support/Cubin.h"
#include "support/Installation.h"
#include "support/Paths.h"
#include "support/Stop.h"
#include "toolchain/OwnCompiler.h"
#include "toolchain/Request.h"
#include "toolchain/UnitFinder.h"

#include <algorithm>

namespace gpuopt {
namespace {

constexpr Seconds CompileLimit{1800};

/// Compiles Command and then, round by round, the sources that mention a symbol which is missing.
std::vector<Path> gather(const ScanCommand &Command, const Compilations &Builds,
                         const PartCompiler &Compile,
                         const std::function<Words(const std::vector<Path> &)> &MissingFrom) {
  std::vector<Path> Parts{Compile(Command)};
  if (!isRelocatable(Command))
    return Parts;
  std::set<Path> Others = Builds.sources();
  // An edited copy stands in for its original.
  const bool IsCopy = Others.erase(realPath(Command.File)) == 0;
  std::erase_if(Others, [&](const Path &Source) {
    return (IsCopy && Source.filename() == Command.File.filename()) ||
           !std::filesystem::exists(Source);
  });
  for (size_t Linked = 0; Linked < Parts.size();) {
    Linked = Parts.size();
    const Words Missing = MissingFrom(Parts);
    std::vector<std::future<Path>> Jobs;
    std::erase_if(Others, [&](const Path &Source) {
      const ScanCommand Other = Builds.commandFor(Source);
      const std::string Text = isRelocatable(Other) ? readFile(Source) : "";
      if (std::ranges::none_of(Missing, [&](const std::string &Symbol) {
            return Text.find(identifierOf(Symbol)) != std::string::npos;
          }))
        return false;
      Jobs.push_back(inBackground([&Compile, Other] { return Compile(Other); }));
      return true;
    });
    for (std::future<Path> &Job : Jobs)
      Parts.push_back(Job.get());
  }
  return Parts;
}

/// The first, and those that define what it needs. The others may belong to another program.
std::vector<Path> neededOf(const std::vector<Path> &Cubins) {
  std::vector<Path> Needed;
  std::set<std::string> Wanted;
  std::set<std::string> Defined;
  const auto Supplies = [&](const Path &Cubin) {
    return std::ranges::any_of(readCubinSymbols(readFile(Cubin)).Exported, [&](auto &Name) {
      return Wanted.contains(Name) && !Defined.contains(Name);
    });
  };
  for (auto Next = Cubins.begin(); Next != Cubins.end();
       Next = std::ranges::find_if(Cubins, Supplies)) {
    const CubinSymbols Own = readCubinSymbols(readFile(Needed.emplace_back(*Next)));
    Wanted.insert(Own.Undefined.begin(), Own.Undefined.end());
    Defined.insert(Own.Exported.begin(), Own.Exported.end());
  }
  return Needed;
}

} // namespace

Path linkedCubin(const ScanCommand &Command, const Compilations &Builds, Compiler &Tools) {
  return linkedCubin(Command, Builds, Tools, [&](const ScanCommand &Source) {
    Path Cubin = Tools.freshPath().concat(".cubin");
    const Compiler::Core Held(Tools);
    compileToCubin(Source, Builds.architectureOf(Command), Cubin, CompileLimit);
    return Cubin;
  });
}

Path linkedCubin(const ScanCommand &Command, const Compilations &Builds, Compiler &Tools,
                 const PartCompiler &Compile) {
  const std::string Architecture = Builds.architectureOf(Command);
  const std::vector<Path> Parts = gather(Command, Builds, Compile, [](const auto &Cubins) {
    Words Missing;
    for (const Path &Cubin : Cubins)
      std::ranges::move(readCubinSymbols(readFile(Cubin)).Undefined, std::back_inserter(Missing));
    return Missing;
  });
  if (!isRelocatable(Command))
    return Parts[0];
  Path Whole = Tools.freshPath().concat(".cubin");
  const Path Linker = Command.Toolkit ? *Command.Toolkit / "bin/nvlink"
                                      : findInToolkit("bin/nvlink").value_or("nvlink");
  Words Link{Linker, "--arch", Architecture, "-o", Whole};
  std::ranges::copy(neededOf(Parts), std::back_inserter(Link));
  if (readCubinSymbols(readFile(Parts[0])).LaunchesKernels) {
    const Path Toolkit = Linker.parent_path().parent_path();
    Link.insert(Link.end(), {"-L", Toolkit / "lib64", "-L", Toolkit / "lib", "-lcudadevrt"});
  }
  Subprocess(Link).finish(CompileLimit);
  return Whole;
}

Path linkedUnit(const ScanCommand &Command, const Compilations &Builds, Compiler &Tools) {
  return linkedUnit(Command, Builds, Tools, [&](const ScanCommand &Source) {
    return Tools.scan(Builds.requestOf(Source)).get();
  });
}

Path linkedUnit(const ScanCommand &Command, const Compilations &Builds, Compiler &Tools,
                const PartCompiler &Compile) {
  Path Whole = Tools.freshPath();
  const std::vector<Path> Parts =
      gather(Command, Builds, Compile, [&](const std::vector<Path> &Units) {
        return Tools.link(Units[0], {Units.begin() + 1, Units.end()}, Whole);
      });
  return Parts.size() == 1 ? Parts[0] : Whole;
}

} // namespace gpuopt
