/// A rough model of what splitting a kernel's loops gains. It only chooses what is worth timing.
#pragma once

#include "clang_plugin/transforms/split/Plan.h"
#include "clang_plugin/transforms/split/Team.h"

namespace gpuopt::transform {

/// Absent if data decides it.
std::optional<int64_t> likelyTurnsOf(const KernelCode &Kernel, const CountedLoop &Head);

class GainModel {
public:
  GainModel(const KernelCode &Kernel, const SplitPlan &Plan);

  double gainOf(const TeamShape &Shape) const {
    return timeOf({TeamShape::Lanes, 1}) / timeOf(Shape);
  }

private:
  /// An instruction, with how often an old thread runs it.
  struct Work {
    double Times = 1;      ///< Without the turns of the loop that is split.
    double SplitTurns = 0; ///< Zero outside such a loop.
    bool IsAccess = false;
    double ThreadStride = 0, TurnStride = 0; ///< In elements.
  };

  Work workAt(const Stmt &Place) const;
  Work workOf(const MemoryAccess &Access) const;
  double timeOf(const TeamShape &Shape) const;

  const KernelCode &Kernel;
  std::vector<const ParallelLoop *> Loops;
  std::vector<Work> All;
  double Combined = 0; ///< How many values a team has to combine.
  double Load = 0;     ///< The old threads, as a share of those that keep the card busy.
};

} // namespace gpuopt::transform
