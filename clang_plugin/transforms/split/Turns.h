/// Decides whether the turns of one loop can run side by side.
#pragma once

#include "clang_plugin/transforms/kit/Effects.h"
#include "clang_plugin/transforms/split/Carried.h"

namespace gpuopt::transform {

/// A sum or product that a loop keeps in memory, as `y[i] += ...`.
struct StoredAccumulator {
  FoldKind Kind;
  MemoryAccess Access;
  std::vector<const Expr *> Mentions;
  bool IsConditional = true; ///< The loop may run without touching it.
};

struct ParallelLoop {
  CountedLoop Head;
  std::vector<Accumulator> Accumulators;
  std::vector<StoredAccumulator> Stored;
  std::vector<MemoryAccess> Accesses; ///< All others outside the thread's own variables.
  std::set<std::string> Assumptions;

  bool combines() const { return !Accumulators.empty() || !Stored.empty(); }
};

/// Throws Refusal if a turn may depend on another.
ParallelLoop parallelLoopOf(const KernelCode &Kernel, const CountedLoop &Head);

/// Those to memory that other threads can see.
std::vector<MemoryAccess> visibleAccessesOf(const KernelCode &Kernel, const Stmt &Code);

/// True if one of the two writes the buffer that the other uses. Different pointers are assumed
/// not to overlap, unless a run showed them equal. Throws Refusal if a buffer is unknown.
bool meetInBuffer(const KernelCode &Kernel, const MemoryAccess &First, const MemoryAccess &Second,
                  std::set<std::string> &Assumptions);

} // namespace gpuopt::transform
