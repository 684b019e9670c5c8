#include "cli/machine/starlight/BuildFinder.h"

#include "cli/machine/makefile/Script.h"
#include "report/UserText.h"
#include "support/Installation.h"
#include "support/Subprocess.h"
#include "toolchain/Record.h"
#include "toolchain/UnitFinder.h"

#include <fmt/core.h>

#include <algorithm>

namespace gpuopt::compat {
namespace {
namespace fs = std::filesystem;

using Commands = std::vector<Invocation>;

/// As from build/bin/app to the project's root.
constexpr unsigned MostLevelsUp = 3;
constexpr Seconds DryRunLimit{60};

bool isFile(const Path &File) {
  std::error_code Ignored;
  return fs::is_regular_file(File, Ignored);
}

/// What only a shell could work out, such as `pkg-config --cflags x`, is left out.
Words wordsOf(const make::Command &Raw) {
  Words Plain;
  for (const std::string_view Word : Raw)
    if (!Word.starts_with('`') && !Word.starts_with("$("))
      std::ranges::move(splitWords(Word, Quoting::Shell), std::back_inserter(Plain));
  return Plain;
}

/// CUDA 13's C++ library refuses anything before C++17. So a program whose Makefile asks for less,
/// as that of NVIDIA's nbody sample does, may have been built with another option.
void raiseStandard(Words &Arguments) {
  if (!findInToolkit("include/cccl"))
    return;
  for (std::string &Word : Arguments)
    if (!Word.starts_with("-D") && (Word.ends_with("c++11") || Word.ends_with("c++14")))
      Word.back() = '7';
}

/// Adds the commands of one line of a recipe, which has a shell of its own.
void readRecipeLine(std::string_view Line, Path Folder, Commands &Into) {
  for (const make::Command &Raw : make::commandsIn(Line)) {
    try {
      Words Arguments = wordsOf(Raw);
      raiseStandard(Arguments);
      if (Arguments.size() == 2 && Arguments[0] == "cd")
        Folder = absoluteIn(Folder, Arguments[1]);
      if (Arguments.empty() || Arguments[0] == "echo" || Arguments[0] == "printf")
        continue;
      if (Invocation Run = readInvocation(Folder, Arguments); !Run.Sources.empty())
        Into.push_back(std::move(Run));
    } catch (const Error &) { // It is one of the Makefile's messages, or a command such as cp.
    }
  }
}

Commands readDryRun(std::string_view Output, const Path &Folder) {
  constexpr std::string_view Entering = ": Entering directory ", Leaving = ": Leaving directory ";
  std::vector<Path> Folders{Folder};
  Commands Found;
  std::string Line;
  for (const std::string_view Part : linesOf(Output)) {
    Line += Part;
    if (Line.ends_with('\\')) {
      Line += '\n';
      continue;
    }
    if (const size_t At = Line.find(Entering); At != std::string::npos && Line.ends_with('\''))
      Folders.emplace_back(Line.substr(0, Line.size() - 1).substr(At + Entering.size() + 1));
    else if (Line.find(Leaving) != std::string::npos && Folders.size() > 1)
      Folders.pop_back();
    else
      readRecipeLine(Line, Folders.back(), Found);
    Line.clear();
  }
  return Found;
}

/// With no goal, it is the default one. -o keeps -B from remaking the Makefile itself, which make
/// would do even in a dry run.
Commands dryRun(const Path &Makefile, const std::string &Goal) {
  const Path Folder = Makefile.parent_path();
  Words Run{"env",
            "LC_ALL=C",
            "MAKEFLAGS=",
            "make",
            "-n",
            "-B",
            "-w",
            "-C",
            Folder,
            "-f",
            Makefile.filename(),
            "-o",
            Makefile.filename()};
  if (!Goal.empty())
    Run.insert(Run.end(), {"--", Goal});
  return readDryRun(Subprocess(Run).finish(DryRunLimit), Folder);
}

std::optional<Path> stored(const Commands &All, const Path &Into) {
  if (All.empty())
    return std::nullopt;
  const Path Database = Into / "compile_commands.json";
  fs::remove(Database);
  for (const Invocation &Run : All)
    record(Run, Database);
  return Into;
}

FoundBuild fromMakefile(const Path &Makefile, const Path &Program, const Path &Into) {
  const std::string Origin = "a dry run of " + Makefile.string();
  std::string Problem;
  for (const Path &Goal : {Program.lexically_relative(Makefile.parent_path()), Path()}) {
    try {
      if (const std::optional<Path> Folder = stored(dryRun(Makefile, Goal), Into))
        return {Folder, Origin};
      Problem = " compiles no CUDA";
    } catch (const Error &Cause) {
      Problem = fmt::format(" failed ({})", linesOf(Cause.what()).back());
    }
  }
  return {std::nullopt, Origin + Problem};
}

FoundBuild fromFolder(const Path &Folder, const Path &Program, const Path &Into) {
  FoundBuild Found;
  if (const Path Database = Folder / "compile_commands.json"; isFile(Database)) {
    try {
      cudaCommandsIn(Folder);
      return {Folder, Database};
    } catch (const Error &Cause) {
      Found.Origin = Cause.what();
    }
  }
  for (const char *Name : {"GNUmakefile", "makefile", "Makefile", "Makefile_modded"})
    if (isFile(Folder / Name))
      return fromMakefile(Folder / Name, Program, Into);
  return Found;
}

Commands fromSourcesIn(const Path &Folder) {
  Commands Guessed;
  std::error_code Ignored;
  for (const Path &File : fs::directory_iterator(Folder, Ignored))
    if (File.extension() == ".cu" && isFile(File))
      Guessed.push_back(readInvocation(Folder, {"nvcc", "-c", File}));
  return Guessed;
}

/// A dry run still runs a Makefile's $(shell), so none is tried above the working folder.
bool isWithin(const Path &Folder, const Path &Root) {
  return !Folder.lexically_relative(Root).native().starts_with("..");
}

} // namespace

FoundBuild findBuild(const Path &Named, const Path &Into) {
  const Path Program = fs::canonical(Named);
  std::string Problem;
  Path Folder = Program.parent_path();
  for (unsigned Level = 0; Level <= MostLevelsUp; ++Level, Folder = Folder.parent_path()) {
    if (Level > 0 && !isWithin(Folder, fs::current_path()))
      break;
    FoundBuild Found = fromFolder(Folder, Program, Into);
    if (Found.Folder)
      return Found;
    if (Problem.empty())
      Problem = Found.Origin;
  }
  if (Problem.empty())
    Problem = "no Makefile or compile_commands.json is near the program";
  if (const std::optional<Path> Guessed = stored(fromSourcesIn(Program.parent_path()), Into))
    return {Guessed, "nvcc's defaults for the .cu files beside the program, since " + Problem};
  return {std::nullopt, Problem};
}

} // namespace gpuopt::compat
