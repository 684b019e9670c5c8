/// The table of rules, and how they are run over a kernel.
#pragma once

#include "analyzers/RemovedCost.h"
#include "model/Fault.h"
#include "model/Fix.h"
#include "rules/KernelView.h"

namespace gpuopt {

/// A finding with the fixes to try for it, the simplest first.
struct Diagnosis {
  Finding Found;
  std::vector<Fix> Fixes;
  /// A guess that only a trial can confirm: without a timed gain there is no finding.
  bool NeedsTrial = false;
  /// For a modelled gain, if no fix can be timed.
  std::optional<RemovedCost> Removes;
  /// Chooses the transforms to try. Absent if none could mend it.
  std::optional<Fault> Cause;
  std::map<std::string, int64_t> Figures; ///< As in a Lead.
  std::optional<Space> Pictured;          ///< Set if a warp's addresses there show the fault.
};

/// Of a diagnosis that has a Cause.
Lead leadOf(const Diagnosis &Diagnosed);

struct Rule {
  std::string_view Name;
  std::string_view Summary;
  std::vector<Diagnosis> (*Check)(const KernelView &);
  std::optional<Fault> Cause; ///< Of the diagnoses that name none themselves.
};

std::span<const Rule> allRules();

std::vector<Diagnosis> judge(const Facts &Known, const Evidence &Measured);

/// Without measurements: what holds for each block shape at the kernel's launch sites or, where
/// those are not constant, for every usual shape.
std::vector<Diagnosis> judge(const Facts &Known);

std::vector<Diagnosis> findUncoalescedAccesses(const KernelView &Kernel);
std::vector<Diagnosis> findBankConflicts(const KernelView &Kernel);
std::vector<Diagnosis> findDoublePromotions(const KernelView &Kernel);
std::vector<Diagnosis> findRedundantAccesses(const KernelView &Kernel);
std::vector<Diagnosis> findAtomicContention(const KernelView &Kernel);
std::vector<Diagnosis> findBranchDivergence(const KernelView &Kernel);
std::vector<Diagnosis> findLocalMemory(const KernelView &Kernel);
std::vector<Diagnosis> findSmallGrids(const KernelView &Kernel);
std::vector<Diagnosis> findLowOccupancy(const KernelView &Kernel);
std::vector<Diagnosis> findSlowMath(const KernelView &Kernel);
std::vector<Diagnosis> findNarrowAccesses(const KernelView &Kernel);
std::vector<Diagnosis> findIntegerDivisions(const KernelView &Kernel);
std::vector<Diagnosis> findIdleTurns(const KernelView &Kernel);
std::vector<Diagnosis> findFewThreads(const KernelView &Kernel);
std::vector<Diagnosis> findUnsharedReuse(const KernelView &Kernel);
std::vector<Diagnosis> findLittleWork(const KernelView &Kernel);
std::vector<Diagnosis> findCostlyBarriers(const KernelView &Kernel);
std::vector<Diagnosis> findSerialLoads(const KernelView &Kernel);
std::vector<Diagnosis> findInvariantWork(const KernelView &Kernel);
std::vector<Diagnosis> findSteadyArguments(const KernelView &Kernel);
std::vector<Diagnosis> findIndirectCalls(const KernelView &Kernel);

} // namespace gpuopt
