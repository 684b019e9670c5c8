#include "cli/RunFolder.h"

#include "cli/ProgramBuilds.h"
#include "cli/Terminal.h"
#include "model/RunLayout.h"
#include "report/Views.h"
#include "support/Json.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <set>

namespace gpuopt {
namespace fs = std::filesystem;

/// A scratch folder's path is read from a file, and a damaged one must not lead us to delete
/// another.
static bool holdsCapsules(const Path &Root) {
  return Root.filename() == layout::Capsules ||
         Root.filename().string().starts_with(layout::ScratchPrefix);
}

RunFolder::RunFolder(Path TheFolder) : Folder(std::move(TheFolder)) {
  Lock = open(Folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (Lock < 0)
    throw Error("cannot open the run folder " + Folder.string() + ": " +
                std::generic_category().message(errno));
  // Some cluster file systems have no locks. Files are replaced whole, so that is no reason to
  // stop.
  flock(Lock, LOCK_EX);
}

RunFolder::~RunFolder() { close(Lock); }

const std::vector<std::pair<Path, std::string>> &RunFolder::sessions() const {
  if (Sessions)
    return *Sessions;
  std::multimap<uint64_t, std::pair<Path, std::string>> ByAge;
  std::vector<std::string> Problems;
  for (const Path &Process : processFolders(Folder)) {
    try {
      const layout::Header Head = layout::readHeader(Process);
      ByAge.emplace(Head.StartedNs, std::pair(Process, Head.Session));
    } catch (const Error &Cause) {
      Problems.emplace_back(Cause.what());
    }
  }
  if (ByAge.empty() && !Problems.empty() && !fs::exists(Folder / "report.json"))
    throw Error(Problems.front());
  for (const std::string &Problem : Problems)
    print(stderr, "gpuopt: leaving a process out: " + Problem + "\n");
  Sessions.emplace();
  for (const auto &[Started, Process] : ByAge)
    Sessions->push_back(Process);
  return *Sessions;
}

std::string RunFolder::newestSession() const {
  return sessions().empty() ? "" : sessions().back().second;
}

std::vector<ProcessRecord> RunFolder::processes(const std::string &Session) const {
  std::vector<ProcessRecord> Found;
  for (const auto &[Process, Of] : sessions())
    if (Of == Session)
      Found.push_back(readProcess(Process));
  return Found;
}

std::optional<Analysis> RunFolder::storedReport() const {
  const Path File = Folder / "report.json";
  if (!fs::exists(File))
    return std::nullopt;
  Analysis Stored = readJson<Analysis>(File);
  if (Stored.Schema > AnalysisSchema)
    throw Error(File.string() + " is from a newer gpuopt (" + Stored.Version + "). Update gpuopt.");
  return Stored;
}

std::optional<Analysis> RunFolder::finishedReport(const std::string &Session) const {
  std::optional<Analysis> Stored = storedReport();
  if (Stored && !Session.empty() &&
      (Stored->Session != Session ||
       std::ranges::count(Stored->Notes, UnfinishedCode, &Note::Code) > 0))
    return std::nullopt;
  return Stored;
}

void RunFolder::storeBuild(const Path &Build) const {
  writeFile(Folder / "build-path", fs::absolute(Build).string());
}

std::optional<Path> RunFolder::storedBuild() const {
  return fs::exists(Folder / "build-path") ? std::optional<Path>(readFile(Folder / "build-path"))
                                           : std::nullopt;
}

void RunFolder::store(const Outcome &Done) const {
  std::optional<Analysis> Replaced;
  try {
    Replaced = storedReport();
  } catch (const Error &) { // Then its recording is not known, and stays.
  }
  const bool WasFinished =
      Replaced && std::ranges::count(Replaced->Notes, UnfinishedCode, &Note::Code) == 0;
  if (WasFinished && Done.Unfinished)
    return;
  writeFile(Folder / "report.txt", textReport(Done.Results, Colour::Off));
  writeFile(Folder / "report.html", htmlReport(Done.Results));
  writeFile(Folder / "report.json", toJson(Done.Results, JsonStyle::Indented) + "\n");
  for (const auto &[Process, Session] : sessions()) {
    if (!WasFinished || Session == Done.Results.Session)
      break;
    if (Session == Replaced->Session) {
      deleteCapsules(Process);
      fs::remove_all(Process);
      fs::remove_all(sourcesFolder(Folder, Session));
    }
  }
}

void RunFolder::deleteCapsules(const Path &Process) {
  fs::remove_all(Process / layout::Capsules);
  if (const Path Scratch = layout::readHeader(Process).Scratch; holdsCapsules(Scratch))
    fs::remove_all(Scratch);
}

uint64_t RunFolder::prune(const std::vector<ProcessRecord> &Processes,
                          const std::vector<StoredCapsule> &Keep, uint64_t BudgetBytes) {
  std::set<Path> Kept;
  uint64_t KeptBytes = 0;
  for (const StoredCapsule &Each : Keep) {
    std::set<Path> Files{fs::weakly_canonical(Each.Folder / "capsule.json"),
                         fs::weakly_canonical(Each.Folder / Each.Contents.Module)};
    for (const Region &Memory : Each.Contents.Regions)
      Files.insert(fs::weakly_canonical(Each.Folder / Memory.File));
    uint64_t More = 0;
    for (const Path &File : Files)
      More += Kept.contains(File) || !fs::exists(File) ? 0 : fs::file_size(File);
    if (KeptBytes + More > BudgetBytes)
      continue;
    KeptBytes += More;
    Kept.merge(Files);
  }
  for (const ProcessRecord &Process : Processes) {
    if (!Process.CapsuleRoot || !fs::exists(*Process.CapsuleRoot) ||
        !holdsCapsules(*Process.CapsuleRoot))
      continue;
    const Path Root = fs::canonical(*Process.CapsuleRoot);
    std::vector<Path> Entries(fs::recursive_directory_iterator(Root), {});
    Entries.insert(Entries.begin(), Root);
    // Backwards, so that a folder comes after what it holds. One that is not empty stays.
    std::error_code NotEmpty;
    std::ranges::reverse(Entries);
    for (const Path &Entry : Entries)
      if (!Kept.contains(Entry))
        fs::remove(Entry, NotEmpty);
  }
  return KeptBytes;
}

} // namespace gpuopt
