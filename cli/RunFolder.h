/// A run folder as a whole: its sessions, its reports, and the capsules that it keeps.
#pragma once

#include "engine/Analyse.h"

namespace gpuopt {

/// The note of a report that a GPU has yet to complete.
constexpr const char *UnfinishedCode = "unfinished-analysis";

class RunFolder {
public:
  /// Throws Error if there is no such folder.
  explicit RunFolder(Path Folder);
  RunFolder(const RunFolder &) = delete;
  RunFolder &operator=(const RunFolder &) = delete;
  ~RunFolder();

  const Path &path() const { return Folder; }

  /// Empty if nothing is recorded here.
  std::string newestSession() const;
  std::vector<ProcessRecord> processes(const std::string &Session) const;
  /// The stored report, if its analysis was finished and is of that session. Any, for no session.
  std::optional<Analysis> finishedReport(const std::string &Session) const;

  /// Remembers -p for a later `gpuopt report`.
  void storeBuild(const Path &Build) const;
  std::optional<Path> storedBuild() const;

  /// Writes report.json, report.txt and report.html, and removes the older recording of the report
  /// that they replace. An unfinished analysis replaces no finished one.
  void store(const Outcome &Done) const;

  /// Deletes the processes' capsules, but for as many of Keep as fit. Returns the bytes that stay.
  static uint64_t prune(const std::vector<ProcessRecord> &Processes,
                        const std::vector<StoredCapsule> &Keep, uint64_t BudgetBytes);

  /// Deletes a process folder's capsules, even if its other files are damaged.
  static void deleteCapsules(const Path &Process);

private:
  std::optional<Analysis> storedReport() const;
  /// The process folders with their sessions, the oldest first. One without a readable header is
  /// left out with a warning, unless all are such.
  const std::vector<std::pair<Path, std::string>> &sessions() const;

  Path Folder;
  mutable std::optional<std::vector<std::pair<Path, std::string>>> Sessions;
  int Lock = -1; ///< Programs that end together take turns.
};

} // namespace gpuopt
