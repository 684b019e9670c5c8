/// Finds the loads of a run that can be issued for all items before any item goes on.
#pragma once

#include "clang_plugin/transforms/merging/Guards.h"
#include "clang_plugin/transforms/merging/Steps.h"

namespace gpuopt::transform::merging {

struct Preload {
  const MemoryAccess *Access = nullptr;
  const Step *Before = nullptr; ///< The step that has it.
  /// It and the later reads of the same place. One that is updated, as by +=, counts too.
  std::vector<const Expr *> Places;
  /// The loop over the items that issues it, from 0: one after that of the loads which it needs.
  /// It is ForAllItems if one load ahead of those loops serves every item.
  int Phase = 0;
  std::string Type;
  std::vector<Clause> Conditions; ///< Those within its expression, as of a `?:`.

  static constexpr int ForAllItems = -1;
};

struct RunFacts {
  Builtin Index;            ///< Tells the items apart.
  const Variables &Varying; ///< As in Plan.
  const Variables &Kept;    ///< Those that are arrays, since they outlive a run.
  unsigned MostLoads = 0;   ///< For each item. Each takes a register until it is used.
  bool IsGuarded = false;   ///< Not every item need take part.
};

/// States in Edit what it assumes of the buffers.
std::vector<Preload> findPreloads(const KernelCode &Kernel, Draft &Edit,
                                  const std::vector<Step> &Run, const RunFacts &Facts);

/// True if each item of Run would get the same from Value ahead of the run.
bool isKnownAhead(const KernelCode &Kernel, const Expr &Value, const std::vector<Step> &Run,
                  const RunFacts &Facts);

} // namespace gpuopt::transform::merging
