#include "rules/Rules.h"

#include "rules/Layers.h"
#include "rules/LikelyCost.h"

#include <algorithm>

namespace gpuopt {

std::span<const Rule> allRules() {
  static constexpr std::array Table{
      Rule{"uncoalesced-access", "A warp touches more sectors than its bytes need.",
           findUncoalescedAccesses},
      Rule{"bank-conflict", "A shared-memory access takes more wavefronts than it needs.",
           findBankConflicts, Fault::BankConflict},
      Rule{"double-promotion", "Float values are computed in double.", findDoublePromotions,
           Fault::DoubleMath},
      Rule{"redundant-access", "A load or store is repeated because pointers may alias.",
           findRedundantAccesses, Fault::RepeatedAccess},
      Rule{"atomic-contention", "Many lanes or blocks update the same address.",
           findAtomicContention, Fault::HotAtomic},
      Rule{"branch-divergence", "Warps run both sides of a costly branch.", findBranchDivergence,
           Fault::Divergence},
      Rule{"local-memory", "An array or a spill leaves the registers.", findLocalMemory,
           Fault::LocalArray},
      Rule{"small-grid", "A launch has too few blocks for the card.", findSmallGrids,
           Fault::FewBlocks},
      Rule{"low-occupancy", "Too few warps are resident.", findLowOccupancy, Fault::LowOccupancy},
      Rule{"slow-math", "Hot code uses exact division, roots or transcendentals.", findSlowMath,
           Fault::SlowMath},
      Rule{"narrow-access", "Accesses are too narrow to fill the memory system.",
           findNarrowAccesses, Fault::NarrowAccess},
      Rule{"integer-division", "Hot code divides by a run-time value.", findIntegerDivisions,
           Fault::Division},
      Rule{"idle-turns", "A loop goes on counting after its work has ended.", findIdleTurns,
           Fault::IdleTurns},
      Rule{"few-threads", "Too few threads each run a long loop.", findFewThreads,
           Fault::FewThreads},
      Rule{"unshared-reuse", "The threads of a block each load the same data.", findUnsharedReuse,
           Fault::UnsharedReuse},
      Rule{"little-work", "Each thread does too little to cover its start and its waits.",
           findLittleWork, Fault::LittleWork},
      Rule{"barrier-cost", "Barriers follow each other too closely.", findCostlyBarriers,
           Fault::Synchronising},
      Rule{"serial-loads", "A loop waits for a load in every turn.", findSerialLoads,
           Fault::SerialLoads},
      Rule{"invariant-work", "A loop or a block computes the same costly value again.",
           findInvariantWork, Fault::InvariantWork},
      Rule{"steady-argument", "An argument that could be a constant steers a hot loop.",
           findSteadyArguments, Fault::SteadyArgument},
      Rule{"indirect-call", "A virtual call, or one through a pointer, cannot be inlined.",
           findIndirectCalls, Fault::IndirectCall},
  };
  return Table;
}

Lead leadOf(const Diagnosis &Diagnosed) {
  Lead Made{Diagnosed.Cause.value(), Diagnosed.Found.Related, Diagnosed.Figures};
  Made.Places.push_back(Diagnosed.Found.Where);
  return Made;
}

static std::vector<Diagnosis> runRules(const KernelView &Kernel) {
  std::vector<Diagnosis> All;
  for (const Rule &Each : allRules()) {
    for (Diagnosis &One : Each.Check(Kernel)) {
      One.Found.Rule = Each.Name;
      if (!One.Cause)
        One.Cause = Each.Cause;
      if (One.Found.Advice.empty() && !One.Fixes.empty())
        One.Found.Advice = One.Fixes.front().Advice;
      All.push_back(std::move(One));
    }
  }
  fitToLayer(Kernel.facts(), All);
  return All;
}

static std::vector<Dim3> shapesToAssume(const Facts &Known) {
  if (!Known.Source.Blocks.empty())
    return Known.Source.Blocks;
  if (std::vector<Dim3> Usual = blocksOfLayer(Known); !Usual.empty())
    return Usual;
  const KernelView Kernel(Known, Dim3{1, 1, 1});
  if (Kernel.usesAxis(2))
    return {{32, 4, 2}, {8, 8, 8}, {16, 4, 4}};
  if (Kernel.usesAxis(1))
    return {{32, 8, 1}, {16, 16, 1}};
  return {{std::min(Known.MaxThreads.value_or(256), 256U), 1, 1}};
}

std::vector<Diagnosis> judge(const Facts &Known) {
  const std::vector<Dim3> Shapes = shapesToAssume(Known);
  if (hasLanesAlongY(Known, Shapes.front()))
    return judge(withLanesAlongX(Known, Shapes.front()));
  const KernelView Usual(Known, Shapes.front());
  std::vector<Diagnosis> Common = runRules(Usual);
  for (const Dim3 &Shape : std::span(Shapes).subspan(1)) {
    const std::vector<Diagnosis> Others = runRules(KernelView(Known, Shape));
    std::erase_if(Common, [&](Diagnosis &One) {
      const auto Match = std::ranges::find_if(Others, [&](const Diagnosis &Other) {
        return Other.Found.Rule == One.Found.Rule &&
               (Other.Found.Where == One.Found.Where ||
                std::ranges::count(Other.Found.Related, One.Found.Where) > 0);
      });
      One.Found.Certain &= Match != Others.end() && Match->Found.Certain;
      return Match == Others.end();
    });
  }
  std::erase_if(Common, [](const Diagnosis &One) { return One.NeedsTrial; });
  weigh(Usual, Common);
  return Common;
}

std::vector<Diagnosis> judge(const Facts &Known, const Evidence &Measured) {
  if (const Dim3 &Block = Measured.Input.Launch.Block; hasLanesAlongY(Known, Block))
    return judge(withLanesAlongX(Known, Block), withLanesAlongX(Measured));
  std::vector<Diagnosis> All = runRules(KernelView(Known, Measured));
  // One launch shows nothing about every input, so certainty comes from the facts alone.
  const std::vector<Diagnosis> Static = judge(Known);
  for (Diagnosis &One : All) {
    One.Found.Doubt.clear();
    One.Found.Certain = std::ranges::any_of(Static, [&](const Diagnosis &Other) {
      return Other.Found.Certain && Other.Found.Rule == One.Found.Rule &&
             Other.Found.Where.Line == One.Found.Where.Line;
    });
  }
  return All;
}

} // namespace gpuopt
