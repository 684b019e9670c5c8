#include "cli/lint/Selection.h"

#include "support/Paths.h"
#include "toolchain/Flags.h"
#include "toolchain/UnitFinder.h"

#include <algorithm>

namespace gpuopt {
namespace fs = std::filesystem;

static bool isPattern(const std::string &Text) {
  return Text.find_first_of("*?[") != std::string::npos;
}

/// The CUDA sources that a folder or a pattern stands for, outside hidden folders.
static std::set<Path> sourcesMatching(const Path &Pattern) {
  std::error_code Failed;
  Path Start = Pattern;
  while (isPattern(Start) && !fs::exists(Start, Failed))
    Start = Start.parent_path();
  std::set<Path> Found;
  for (fs::recursive_directory_iterator Entry(Start, fs::directory_options::skip_permission_denied,
                                              Failed);
       Entry != fs::recursive_directory_iterator(); Entry.increment(Failed)) {
    const Path &File = Entry->path();
    const bool IsSource =
        File.extension() == ".cu" || (Start != Pattern && File.extension() == Pattern.extension());
    if (File.filename().string().starts_with('.'))
      Entry.disable_recursion_pending();
    else if (IsSource && !Entry->is_directory(Failed) && matchesPattern(Pattern, File))
      Found.insert(File);
  }
  return Found;
}

static Note nothingMatches(const std::string &Argument, bool InDatabase) {
  std::error_code Ignored;
  if (!isPattern(Argument) && !fs::exists(Argument, Ignored))
    return {"no-match", "there is no file " + Argument};
  return {"no-match", std::string("no CUDA file ") + (InDatabase ? "of the database " : "") +
                          "matches " + Argument};
}

static Selection selectPlainFiles(const LintArguments &Arguments) {
  Selection Chosen;
  std::set<Path> Files;
  for (const std::string &Argument : Arguments.Files) {
    std::error_code Ignored;
    const bool IsFile = fs::exists(Argument, Ignored) && !fs::is_directory(Argument, Ignored);
    const Path Whole = absoluteIn(fs::current_path(), Argument);
    const std::set<Path> Found = IsFile ? std::set{Whole} : sourcesMatching(Whole);
    if (Found.empty())
      Chosen.Failures.push_back(nothingMatches(Argument, false));
    Files.insert(Found.begin(), Found.end());
  }
  for (const Path &File : Files)
    Chosen.Commands.push_back(commandFromFlags(File, Arguments.Flags));
  return Chosen;
}

static Selection selectFromDatabase(const Path &Build, const LintArguments &Arguments) {
  std::vector<ScanCommand> All = cudaCommandsIn(Build, Arguments.Flags);
  std::vector<Path> Files(All.size());
  std::ranges::transform(All, Files.begin(), [](auto &Each) { return realPath(Each.File); });
  std::vector<bool> Wanted(All.size(), Arguments.Files.empty());
  Selection Chosen;
  for (const std::string &Argument : Arguments.Files) {
    const Path Pattern = realPath(Argument);
    bool Matches = false;
    for (size_t Index = 0; Index < All.size(); ++Index)
      if (matchesPattern(Pattern, Files[Index]))
        Wanted[Index] = Matches = true;
    if (std::error_code Ignored; !Matches && fs::is_regular_file(Pattern, Ignored))
      Chosen.Headers.insert(Pattern);
    else if (!Matches)
      Chosen.Failures.push_back(nothingMatches(Argument, true));
  }
  for (size_t Index = 0; Index < All.size(); ++Index)
    if (Wanted[Index] || !Chosen.Headers.empty())
      (Wanted[Index] ? Chosen.Commands : Chosen.Includers).push_back(std::move(All[Index]));
  return Chosen;
}

Selection selectFiles(const LintArguments &Arguments) {
  if (Arguments.Build)
    return selectFromDatabase(*Arguments.Build, Arguments);
  if (!Arguments.Files.empty())
    return selectPlainFiles(Arguments);
  for (const Path Folder : {".", "build"})
    if (std::error_code Ignored; fs::exists(Folder / "compile_commands.json", Ignored))
      return selectFromDatabase(Folder, Arguments);
  throw Error("there is nothing to check. Name files, or give the folder with "
              "compile_commands.json with -p.");
}

} // namespace gpuopt
