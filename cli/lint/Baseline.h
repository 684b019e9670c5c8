/// The findings that a project has accepted, so that only new ones fail.
///
/// A finding is known by its rule, its file within the project and the code on its line. Neither
/// line numbers nor the place of the checkout matter.
#pragma once

#include "report/Diagnostics.h"
#include "support/Files.h"

namespace gpuopt {

/// The line without spaces and its trailing comment.
std::string codeOf(std::string_view SourceLine);

/// Gate's paths must still be real ones, here and in writeBaseline and removeFrom.
void addFingerprints(GateResult &Gate);
void writeBaseline(const Path &File, const GateResult &Gate);

class AcceptedFindings {
public:
  /// Throws Error if the file is missing, damaged, too large or of a later format.
  explicit AcceptedFindings(const Path &File);

  /// Each entry accepts one finding, so that a copy of a faulty line is new.
  void removeFrom(GateResult &Gate) const;

  struct Key {
    std::string Rule;
    std::string File;
    std::string Code;

    auto operator<=>(const Key &) const = default;
  };

private:
  Path Folder;
  std::multimap<Key, std::string> Entries; ///< With the kernel's name.
};

} // namespace gpuopt
