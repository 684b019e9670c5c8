#include "cli/repair/StoredRun.h"

#include "cli/RunFolder.h"
#include "model/Recording.h"
#include "model/RunLayout.h"
#include "support/Json.h"
#include "support/Subprocess.h"

#include <set>

namespace gpuopt {
namespace fs = std::filesystem;

static std::set<Path> filesIn(const Path &Folder) {
  std::error_code Missing;
  std::set<Path> Files;
  for (const Path &File : fs::directory_iterator(Folder, Missing))
    if (!File.filename().string().starts_with('.'))
      Files.insert(File);
  return Files;
}

Analysis readReport(const Path &RunOrFile) {
  std::error_code Ignored;
  const bool IsFolder = fs::is_directory(RunOrFile, Ignored);
  const Path File = IsFolder ? RunOrFile / "report.json" : RunOrFile;
  if (IsFolder && !fs::exists(File, Ignored))
    throw Error(
        RunOrFile.string() + " has no report.json. " +
        (processFolders(RunOrFile).empty()
             ? "Make one with: gpuopt run -o " + shellWord(RunOrFile.string()) + " -- PROGRAM"
             : "Finish its analysis with: gpuopt report " + shellWord(RunOrFile.string())));
  Analysis Report = readJson<Analysis>(File);
  if (Report.Schema > AnalysisSchema)
    throw Error(File.string() + " is from a newer gpuopt (" + Report.Version + "). Update gpuopt.");
  if (Report.Version.empty() && Report.Kernels.empty())
    throw Error(File.string() + " is not a report of gpuopt's");
  return Report;
}

std::vector<KeptLaunch> keptLaunchesOf(const Path &Run) {
  std::vector<KeptLaunch> All;
  for (const Path &File : filesIn(Run / ReplaysFolder)) {
    KeptLaunch Kept = readJson<KeptLaunch>(File);
    const auto IsGone = [](const LoadRequest &Load) {
      return !fs::exists(Path(Load.Folder) / layout::CapsuleFile);
    };
    Kept.Load.Folder = fs::absolute(Run / Kept.Load.Folder);
    for (LoadRequest &Load : Kept.Others)
      Load.Folder = fs::absolute(Run / Load.Folder);
    std::erase_if(Kept.Others, IsGone);
    if (!IsGone(Kept.Load))
      All.push_back(std::move(Kept));
  }
  return All;
}

std::vector<UnitHeader> unitsOf(const Path &Run, const std::string &Session) {
  std::vector<UnitHeader> Headers;
  std::set<Path> Seen;
  for (const Path &Process : processFolders(Run)) {
    try {
      if (layout::readHeader(Process).Session != Session)
        continue;
      for (const Path &File : filesIn(Process / layout::Units))
        if (Seen.insert(File.filename()).second)
          Headers.push_back(unpackUnitHeader(readFile(File), File.string()));
    } catch (const Error &) { // Its sources are then compiled with the flags that are given.
    }
  }
  return Headers;
}

Compilations compilationsOf(const Path &Run, const Analysis &Report,
                            const std::optional<Path> &Build, const Words &Flags) {
  std::error_code Ignored;
  std::optional<Path> Database = Build;
  if (!Build && fs::is_directory(Run, Ignored))
    Database = RunFolder(Run).storedBuild();
  if (!Build && Database && !fs::exists(*Database, Ignored))
    Database.reset();
  const bool HasCard = Report.Gpu && Report.Gpu->Capability > 0;
  return {Database, unitsOf(Run, Report.Session), Flags,
          HasCard ? std::optional(Report.Gpu->Capability) : std::nullopt};
}

} // namespace gpuopt
