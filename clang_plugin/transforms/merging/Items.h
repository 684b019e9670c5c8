/// The old blocks or threads whose work one new block or thread takes over: its items.
#pragma once

#include "clang_plugin/transforms/kit/Effects.h"
#include "clang_plugin/transforms/merging/Text.h"

namespace gpuopt::transform::merging {

/// The register that holds how many there are of Index: gridDim.x for blockIdx.x.
inline Builtin sizeOf(Builtin Index) {
  return {Index.Kind == Builtin::BlockIdx ? Builtin::GridDim : Builtin::BlockDim, Index.Axis};
}

/// Throws Refusal if the work of several values of Index cannot be given to one, in any form.
void requireMergeable(const KernelCode &Kernel, const Effects &Whole, Builtin Index);
/// True if the kernel already computes its own Index from a loop over items.
bool isMerged(const KernelCode &Kernel, Builtin Index);
/// Has Text spell the old launch's Size as the `int` Parameter that now holds it.
void spellOldSize(const KernelCode &Kernel, Copy &Text, Builtin Size, const std::string &Parameter);

/// Which items take part in a loop over them.
struct Turnout {
  std::string Mask; ///< An array of flags, or empty for all items.
  /// Items past the end of the old launch are left out. Otherwise they repeat the work of its last
  /// block, which takes no branch and does no harm before the first store.
  bool SkipsSurplus = true;
};

/// Names the items in one edit, and gives that edit its smaller launch.
class Items {
public:
  /// Index is blockIdx or threadIdx, along the axis on which Factor of them are merged.
  Items(const KernelCode &Kernel, Draft &Edit, Builtin Index, unsigned Factor);

  const Builtin Index;
  const unsigned Factor;
  const std::string Count; ///< The constant that holds Factor.
  const std::string Item;  ///< The counter of the loops over the items.

  /// The constant's declaration, under a comment that ends with Reason.
  std::string declaration(const std::string &Reason) const;
  /// Spells the old launch's registers, within a loop over the items or for the first of them.
  Copy spelling() const;
  Copy spellingOfFirst() const;
  /// Runs Body for each item that takes part.
  std::string loop(const std::string &Body, const Turnout &Taking, bool Unrolls = true) const;
  /// True if the last block or thread may have items that the old launch had not, and that the
  /// kernel's own guard would let through.
  bool hasSurplus() const { return !OldSize.empty(); }

private:
  Copy spellingOfSize() const;
  bool isStrided() const { return Index == Builtin{Builtin::ThreadIdx, 0}; }

  const KernelCode &Kernel;
  const std::string OldIndex;
  std::string OldSize;
};

} // namespace gpuopt::transform::merging
