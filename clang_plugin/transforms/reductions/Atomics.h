/// The atomic operations of a kernel that only accumulate, and so may be merged or put off.
#pragma once

#include "clang_plugin/transforms/kit/Effects.h"
#include "clang_plugin/transforms/reductions/Collectives.h"

namespace gpuopt::transform {

/// A statement such as `atomicAdd(pointer, operand);`.
struct AtomicUpdate {
  const CallExpr *Call = nullptr;
  FoldKind Kind; ///< How two of its operands are merged into one.
  Address At;

  const Expr &pointer() const { return *Call->getArg(0); }
  const Expr &operand() const { return *Call->getArg(1); }
  QualType type() const { return Call->getType(); }
  std::string function() const { return calleeName(*Call); }
};

/// Empty unless the lead concerns one of them. Leaves out those in helpers that shuffle, which have
/// merged their lanes already. Throws Refusal if the kernel may depend on their order.
std::vector<AtomicUpdate> atomicUpdatesOf(const KernelCode &Kernel);

/// True if one of the conditions that it joins with && holds for one thread of a warp or block.
bool letsOneThreadIn(const KernelCode &Kernel, const Expr &Condition);
/// True if a test of the thread's index lets only one thread of a warp or block run it.
bool isForOneThread(const KernelCode &Kernel, const AtomicUpdate &Update);

/// True if Scope does nothing else with the buffer than updates of this kind.
bool isOnlyUpdatedIn(const KernelCode &Kernel, const Stmt &Scope, const AtomicUpdate &Update);
/// States what putting Update off until the end of Scope assumes, and sets the class.
void noteDeferral(const KernelCode &Kernel, const Stmt &Scope, const AtomicUpdate &Update,
                  Draft &Edit);

} // namespace gpuopt::transform
