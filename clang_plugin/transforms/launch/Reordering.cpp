#include "clang_plugin/transforms/launch/Reordering.h"

namespace gpuopt::transform {

/// False if the order of such atomics leaves no trace, or only in the rounding.
static bool showsOrder(const KernelCode &Kernel, const CallExpr &Atomic) {
  const std::string Name = calleeName(Atomic);
  return &Kernel.statementOf(Atomic) != &Atomic || Name.starts_with("atomicExch") ||
         Name.starts_with("atomicCAS");
}

void noteReordering(const ThreadUse &Threads, Draft &Edit) {
  const KernelCode &Kernel = Threads.Kernel;
  if (!Threads.Done.Opaque.empty()) {
    const unsigned Line = Kernel.lineOf(*Threads.Done.Opaque.front());
    if (!Kernel.seen())
      throw Refusal(fmt::format("line {} has a fence, output or a call that cannot be followed, so "
                                "only a run can check the swap",
                                Line));
    Edit.assume(fmt::format("line {} does not depend on which thread runs it", Line));
  }
  for (const MemoryAccess &Each : Threads.Done.Accesses) {
    const auto *Atomic =
        Each.Kind == MemoryAccess::Atomic ? dyn_cast<CallExpr>(Each.Node) : nullptr;
    if (!Atomic)
      continue;
    if (calleeName(*Atomic).ends_with("_block") && Each.At.In != MemorySpace::Shared)
      throw Refusal("a block's threads work together, through atomics of the block's scope");
    if (!Each.Type->isIntegerType())
      Edit.loosen(FixClass::Rounding);
    if (showsOrder(Kernel, *Atomic))
      Edit.assume("threads may reach its atomics in any order");
  }
}

} // namespace gpuopt::transform
