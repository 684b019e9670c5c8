#include "cli/lint/Project.h"

#include "cli/lint/Selection.h"
#include "support/LineDiff.h"
#include "support/Parallel.h"
#include "support/Paths.h"
#include "toolchain/Compiler.h"
#include "toolchain/Flags.h"
#include "toolchain/Patch.h"

#include <fmt/core.h>

#include <algorithm>
#include <fstream>

namespace gpuopt {
namespace fs = std::filesystem;

/// One source that is read again, for some of its findings.
struct Project::Reading {
  std::vector<size_t> Commands; ///< It may be compiled in several ways.
  std::set<size_t> Users;       ///< All that are read with it, and its own commands.
  std::vector<EditedFinding *> Findings;
};

namespace {

/// One process holds all their syntax trees, of about 100 MB each.
constexpr size_t MostUsersRead = 16;

std::vector<ScanCommand> commandsAround(const LintArguments &Arguments, bool HasDatabase) {
  if (HasDatabase)
    return selectFiles({.Flags = Arguments.Flags, .Build = Arguments.Build}).Commands;
  std::set<Path> Files;
  std::set<Path> Folders;
  for (const ScanCommand &Each : selectFiles(Arguments).Commands) {
    Files.insert(realPath(Each.File));
    Folders.insert(realPath(Each.File).parent_path());
  }
  std::error_code Ignored;
  for (const Path &Folder : Folders)
    for (const fs::directory_entry &Entry : fs::directory_iterator(Folder, Ignored))
      if (Entry.path().extension() == ".cu" && Entry.is_regular_file(Ignored) &&
          std::ifstream(Entry.path()))
        Files.insert(realPath(Entry));
  std::vector<ScanCommand> Commands;
  for (const Path &File : Files)
    Commands.push_back(commandFromFlags(File, Arguments.Flags));
  return Commands;
}

/// The first and the last line that a line on disk has become in Texts.
std::pair<size_t, size_t> linesIn(const Drafts &Texts, const Location &Where) {
  const auto Draft = Texts.find(Where.File);
  if (Draft == Texts.end())
    return {Where.Line, Where.Line};
  const std::string Original = readFile(Where.File);
  size_t Line = Where.Line;
  for (const LineChange &Each : changesBetween(splitLines(Original), splitLines(Draft->second))) {
    if (Where.Line <= Each.OldFirst)
      break;
    if (Where.Line <= Each.OldEnd)
      return Each.NewEnd - Each.NewFirst == Each.OldEnd - Each.OldFirst
                 ? std::pair(Line, Line)
                 : std::pair(Each.NewFirst + 1, Each.NewEnd);
    Line = Where.Line - Each.OldEnd + Each.NewEnd;
  }
  return {Line, Line};
}

/// The same finding, in another reading of its source. Null if it is not there.
const Finding *findAgain(const EditedFinding &Old, const std::vector<KernelReport> &Kernels,
                         const Drafts &Texts) {
  const Location &Where = Old.Found->Where;
  const std::pair<size_t, size_t> Lines = linesIn(Texts, Where);
  for (const KernelReport &Kernel : Kernels)
    for (const Finding &Found : Kernel.Findings)
      if (std::tie(Kernel.Name, Found.Rule, Found.Where.File) ==
              std::tie(Old.Kernel->Name, Old.Found->Rule, Where.File) &&
          Lines.first <= Found.Where.Line && Found.Where.Line <= Lines.second)
        return &Found;
  return nullptr;
}

void withdraw(Finding &Found, std::string Why) {
  Found.Edit.reset();
  Found.Alternatives.clear();
  Found.Transform.clear();
  Found.NoEdit = std::move(Why);
}

void takeEdits(Finding &Into, const Finding &From) {
  Into.Advice = From.Advice;
  Into.Edit = From.Edit;
  Into.Alternatives = From.Alternatives;
  Into.Transform = From.Transform;
  Into.NoEdit = From.NoEdit;
}

void assume(SourceEdit &Edit, const std::string &What) {
  merge(Edit, {.Risk = riskOf(FixClass::Exact, What)});
}

void addDiffs(Finding &Found) {
  try {
    if (Found.Edit)
      addDiff(*Found.Edit);
    for (Alternative &Other : Found.Alternatives)
      if (Other.Edit)
        addDiff(*Other.Edit);
  } catch (const Error &Cause) { // The file has changed just now.
    withdraw(Found, Cause.what());
  }
}

} // namespace

std::vector<EditedFinding> editedFindingsOf(GateResult &Gate) {
  std::vector<EditedFinding> All;
  for (GradedFinding &Each : Gate.Findings)
    if (Each.Found.Edit)
      All.push_back({&Each.Found, &Gate.Checked.Kernels.at(Each.Kernel)});
  return All;
}

Project::Project(const LintArguments &Arguments)
    : HasDatabase(Arguments.Build || Arguments.Files.empty()), Limit(Arguments.TimeoutSeconds),
      Jobs(Arguments.Jobs > 0 ? Arguments.Jobs : Compiler::cores()),
      Index(commandsAround(Arguments, HasDatabase)) {}

std::set<size_t> Project::usersOf(const SourceEdit &Edit, const KernelReport &Kernel) {
  std::set<size_t> Users = Index.usersOf(Kernel.Symbol, Kernel.File);
  for (const auto &[File, Hash] : Edit.FileHashes)
    Users.merge(Index.readersOf(File));
  return Users;
}

std::vector<Project::Reading> Project::plan(std::vector<EditedFinding> &Findings) {
  std::map<Path, Reading> BySource;
  for (EditedFinding &Each : Findings) {
    Reading &Own = BySource[realPath(Each.Found->Edit.value().Source)];
    Own.Findings.push_back(&Each);
    std::set<size_t> Users = usersOf(*Each.Found->Edit, *Each.Kernel);
    Users.insert(Own.Users.begin(), Own.Users.end());
    if (Users.size() <= MostUsersRead)
      Own.Users = std::move(Users);
  }
  for (size_t Command = 0; Command < commands().size(); ++Command)
    if (const auto Own = BySource.find(realPath(commands()[Command].File)); Own != BySource.end()) {
      Own->second.Commands.push_back(Command);
      Own->second.Users.insert(Command);
    }
  std::vector<Reading> All;
  for (auto &[Source, Each] : BySource)
    All.push_back(std::move(Each));
  return All;
}

void Project::renewEdits(std::vector<EditedFinding> &Findings, const Drafts &Texts) {
  const TemporaryFolder Scratch;
  DraftFiles Files;
  for (const auto &[File, Text] : Texts) {
    const Path Draft = Scratch.path() / std::to_string(Files.size());
    writeFile(Files[File] = Draft, Text);
  }
  const auto ReadAgain = [&](const Reading &Source) {
    std::vector<EditedFinding *> Missing = Source.Findings;
    for (const size_t Own : Source.Commands) {
      std::vector<ScanCommand> Others;
      for (const size_t Each : Source.Users)
        if (Each != Own)
          Others.push_back(commands()[Each]);
      if (Missing.empty() || (Others.empty() && Texts.empty()))
        return;
      const std::vector<KernelReport> Kernels = checkFile(commands()[Own], Limit, Others, Files);
      std::erase_if(Missing, [&](EditedFinding *Each) {
        const Finding *Again = findAgain(*Each, Kernels, Texts);
        if (Again)
          takeEdits(*Each->Found, *Again);
        return Again != nullptr;
      });
    }
    for (EditedFinding *Each : Missing) {
      withdraw(*Each->Found, "it was not found again");
      Each->IsGone = !Texts.empty();
    }
  };
  const std::vector<Reading> Readings = plan(Findings);
  inParallel(Readings.size(), Jobs, [&](size_t Which) {
    try {
      ReadAgain(Readings[Which]);
    } catch (const std::exception &Cause) {
      for (EditedFinding *Each : Readings[Which].Findings)
        withdraw(*Each->Found, std::string("its file could not be read again: ") + Cause.what());
    }
  });
  for (const Reading &Source : Readings)
    for (const EditedFinding *Each : Source.Findings)
      qualify(*Each, Source);
}

bool Project::qualify(SourceEdit &Edit, const KernelReport &Kernel, const Reading &From) {
  if (!std::ranges::includes(From.Users, usersOf(Edit, Kernel))) {
    assume(Edit, "it suits the many other sources that use this code, which were not read");
    return !Edit.LaunchChanges;
  }
  if (HasDatabase || !Edit.LaunchChanges)
    return true;
  for (const Path &File : Index.readBy(From.Commands.at(0)))
    if (File != realPath(Edit.Source) && Index.names(File, Kernel.Symbol))
      assume(Edit, fmt::format("no source in another folder launches the kernel through {}, "
                               "which a database (-p) would show",
                               File.filename().string()));
  return true;
}

void Project::qualify(const EditedFinding &Each, const Reading &From) {
  Finding &Found = *Each.Found;
  if (Found.Edit && !qualify(*Found.Edit, *Each.Kernel, From))
    withdraw(Found, fmt::format("all its launches would have to change, and over {} sources may "
                                "have one. `gpuopt tune` reads them all",
                                MostUsersRead));
  std::vector<Alternative> Kept;
  for (Alternative &Other : Found.Alternatives)
    if (!Other.Edit || qualify(*Other.Edit, *Each.Kernel, From))
      Kept.push_back(std::move(Other));
  Found.Alternatives = std::move(Kept);
}

void completeEdits(GateResult &Gate, const LintArguments &Arguments) {
  if (std::vector<EditedFinding> Edited = editedFindingsOf(Gate); !Edited.empty())
    Project(Arguments).renewEdits(Edited, {});
  for (GradedFinding &Each : Gate.Findings) {
    addDiffs(Each.Found);
    if (!Each.Found.NoEdit.empty())
      Gate.Checked.Kernels.at(Each.Kernel)
          .Notes.push_back(
              {NoEditCode, fmt::format("the fix for line {} has to be made by hand: {}",
                                       Each.Found.Where.Line, Each.Found.NoEdit)});
  }
}

} // namespace gpuopt
