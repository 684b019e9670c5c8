/// Writes one run as loops over the items: those that load first, then one that does the rest.
#pragma once

#include "clang_plugin/transforms/merging/Items.h"
#include "clang_plugin/transforms/merging/Plan.h"

namespace gpuopt::transform::merging {

/// What the runs of one edit have in common.
struct Interleaving {
  const KernelCode &Kernel;
  Draft &Edit;
  const Items &Merged;
  const Variables &Varying;
  /// Those that have become arrays, with an element for each item.
  Variables Kept;
  /// Spells a statement for one item.
  Copy Text;
  /// The steps whose comments have been written. A recomputed step has them only the first time.
  std::set<std::pair<const Stmt *, const VarDecl *>> Commented;

  unsigned Preloads = 0, SharedLoads = 0, SharedAtomics = 0;
};

/// Run starts with the recomputed steps that are in scope, of which only those that it needs are
/// written. Loading and Finishing say who takes part in the loops that only load, and in the last.
std::string writeRun(Interleaving &Whole, const std::vector<Step> &Run, const Turnout &Loading,
                     const Turnout &Finishing);

} // namespace gpuopt::transform::merging
