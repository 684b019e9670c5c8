/// A project's sources with the edits that `gpuopt fix` has accepted so far. Nothing is written.
#pragma once

#include "cli/repair/Choice.h"
#include "toolchain/Compilations.h"
#include "toolchain/Drafts.h"
#include "toolchain/Patch.h"

namespace gpuopt {

class EditedSources {
public:
  explicit EditedSources(Compilations Builds) : Builds(std::move(Builds)) {}

  /// What becomes of an edit that does not fit, or does not compile, on top of earlier ones.
  enum class OnConflict : uint8_t { Refuse, Postpone };

  /// Makes the edits of the offers that are not refused, which must be made for texts(), and
  /// refuses one that breaks a source. Returns the indices of those that it postponed. Throws Error
  /// if a file has changed, or did not compile as it was.
  std::set<size_t> make(std::vector<Offer> &Offers, OnConflict Policy);

  const Drafts &texts() const { return Texts; }
  std::vector<ChangedFile> changes() const;
  /// The compiler's messages for each edit that it rejected, and where that was.
  const std::vector<std::pair<Location, std::string>> &failures() const { return Failures; }

private:
  /// The compiler's errors in the sources that read the edited files. Empty if there are none.
  std::string errorsAfter(const SourceEdit &Edit, const std::set<Path> &Required);
  std::future<Path> scan(const ScanCommand &Command, const Drafts &With);

  Compilations Builds;
  Compiler Tools;
  Drafts Originals, Texts;
  std::vector<std::pair<Location, std::string>> Failures;
};

} // namespace gpuopt
