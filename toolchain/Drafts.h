/// Edited texts that stand in for some of a project's files.
#pragma once

#include "model/Transform.h"
#include "support/Files.h"

namespace gpuopt {

/// By real path.
using Drafts = std::map<Path, std::string>;

/// Throws Error if the edit was made for other texts than Base and the files on disk.
Drafts withEdit(Drafts Base, const std::vector<Replacement> &Changes,
                const std::map<std::string, std::string> &FileHashes);

/// Equal for equal texts.
std::string fingerprintOf(const Drafts &Texts);

/// From the files on disk to Texts, in whole lines, with its Diff.
SourceEdit editTo(const Drafts &Texts);

/// Unified, from one set of texts to another. A file that either lacks is as on disk.
std::string diffBetween(const Drafts &Before, const Drafts &After);

/// What the user should know before making an edit. Empty if it is exact and assumes nothing.
std::string riskOf(FixClass Class, const std::string &Assumes);

/// Of a proposal for the files on disk, with its Diff. Source is the file that was compiled.
SourceEdit editOf(const Proposal &Made, const std::string &Source);

} // namespace gpuopt
