/// Finds the reductions that a block makes in shared memory.
#pragma once

#include "clang_plugin/transforms/kit/Draft.h"
#include "clang_plugin/transforms/reductions/Lockstep.h"

namespace gpuopt::transform {

/// Statements that leave, in the first element of each array, the combination of all threads' own.
struct SharedTree {
  std::vector<const Stmt *> Code; ///< Neighbours in one block, with the barriers at both ends.
  std::vector<std::pair<const VarDecl *, FoldKind>> Arrays;
  /// The variables in which the first thread also has a result, each with its array.
  std::vector<std::pair<const VarDecl *, const VarDecl *>> Copies;
};

/// A use of a tree's array outside the tree.
struct TreeElement {
  const ArraySubscriptExpr *Node = nullptr;
  const VarDecl *Array = nullptr;
  /// The tree whose result it reads. Absent for the thread's own element, before a tree.
  std::optional<size_t> ResultOf;
};

struct SharedTrees {
  std::vector<SharedTree> All;       ///< In the order of the text, like Elements.
  std::vector<TreeElement> Elements; ///< Nothing else touches the arrays.
  Dim3 Block;                        ///< For which all this was checked.
  bool IsOnlyBlock = false;          ///< The source fixes it.

  /// The declarations that nothing needs once the trees, the elements and Gone are replaced.
  std::vector<const DeclStmt *> unusedDeclarations(const KernelCode &Kernel,
                                                   std::vector<const Stmt *> Gone = {}) const;
  /// Sets the class, and states what is assumed of other launches.
  void noteReplacement(Draft &Edit) const;
};

/// Throws Refusal if a tree's array is used in any other way.
SharedTrees sharedTreesOf(const KernelCode &Kernel);

} // namespace gpuopt::transform
