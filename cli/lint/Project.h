/// Makes sure that the edit of a static finding holds for every source that uses the edited code.
#pragma once

#include "cli/lint/FileChecker.h"
#include "cli/lint/Lint.h"
#include "toolchain/Drafts.h"
#include "toolchain/SourceIndex.h"

namespace gpuopt {

/// A finding that has had an edit, and its kernel. Both are placed as in the files on disk.
struct EditedFinding {
  Finding *Found = nullptr;
  const KernelReport *Kernel = nullptr;
  bool IsGone = false; ///< Other edits have mended it.
};

std::vector<EditedFinding> editedFindingsOf(GateResult &Gate);

class Project {
public:
  /// All of the database or, without one, the named files and the CUDA sources beside them.
  explicit Project(const LintArguments &Arguments);

  const std::vector<ScanCommand> &commands() const { return Index.commands(); }

  /// Replaces the edits by ones that are made for Texts and hold for all their users, or by the
  /// reason for none. A file is read again only if there are such texts or users.
  void renewEdits(std::vector<EditedFinding> &Findings, const Drafts &Texts);

private:
  struct Reading;

  std::set<size_t> usersOf(const SourceEdit &Edit, const KernelReport &Kernel);
  std::vector<Reading> plan(std::vector<EditedFinding> &Findings);
  /// Adds what is not known of an edit to its risk. False if it cannot be offered at all.
  bool qualify(SourceEdit &Edit, const KernelReport &Kernel, const Reading &From);
  void qualify(const EditedFinding &Each, const Reading &From);

  bool HasDatabase;
  Seconds Limit;
  unsigned Jobs;
  SourceIndex Index;
};

/// Renews the edits of Gate's findings and gives them their diffs. A finding that has none leaves a
/// note with the reason.
void completeEdits(GateResult &Gate, const LintArguments &Arguments);

} // namespace gpuopt
