/// Who does what when a team of threads takes the place of each old thread.
#pragma once

#include "clang_plugin/transforms/split/Turns.h"

namespace gpuopt::transform {

/// A stretch of the kernel, in the order of its text.
struct TeamStep {
  enum Form : uint8_t {
    Everyone, ///< All members compute the same, and write no memory.
    Leader,   ///< The first member runs it alone.
    Tail,     ///< The same, for all the rest of the kernel.
    Turns,    ///< A loop's turns are dealt out.
    Totals,   ///< After it, the first member updates its accumulators in memory.
  };
  Form Kind;
  std::vector<const Stmt *> Code;
  const ParallelLoop *Loop = nullptr;
  std::vector<MemoryAccess> Accesses;
  /// Where members must wait for each other, because they share memory.
  bool WaitsBefore = false, WaitsAfter = false;
};

struct SplitPlan {
  std::vector<TeamStep> Steps;
  std::set<std::string> Assumptions;

  std::vector<const ParallelLoop *> loops() const;
};

/// True if both are in one block, with no statement between them.
bool followsDirectly(const KernelCode &Kernel, const TeamStep &Step, const TeamStep &Earlier);

/// No loop lies in another. They must outlive the plan. Throws Refusal.
SplitPlan planOf(const KernelCode &Kernel, const std::vector<const ParallelLoop *> &Loops);

/// True if a barrier for the whole block can stand wherever a team must meet: every thread that
/// does not reach one has ended.
bool teamsMeetTogether(const KernelCode &Kernel, const SplitPlan &Plan);

} // namespace gpuopt::transform
