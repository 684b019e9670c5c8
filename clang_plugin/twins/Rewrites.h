/// Makes each rewrite of model/Fix.h. One that does not fit the kernel calls `refuse`.
///
/// A rewrite need not prove that it keeps the kernel's meaning: the twin's output is checked.
#pragma once

#include "clang_plugin/twins/Workbench.h"

namespace gpuopt {

void rewrite(Workbench &Bench, const SwapAxes &Swap);
void rewrite(Workbench &Bench, const SwapQuotient &Swap);
void rewrite(Workbench &Bench, const DealChunks &Deal);
void rewrite(Workbench &Bench, const WidenAccesses &Widen);
void rewrite(Workbench &Bench, const WarpPerThread &Spread);
void rewrite(Workbench &Bench, const StageTile &Tile);
void rewrite(Workbench &Bench, const Relayout &Layout);
void rewrite(Workbench &Bench, const ComputeInFloat &Narrow);
void rewrite(Workbench &Bench, const AssumeDisjoint &Disjoint);
void rewrite(Workbench &Bench, const Relaunch &Shape);
void rewrite(Workbench &Bench, const BoundLaunch &Bounds);
void rewrite(Workbench &Bench, const ShrinkShared &Shrink);
void rewrite(Workbench &Bench, const ReduceAtomics &Reduce);
void rewrite(Workbench &Bench, const PrivatiseAtomics &Privatise);
void rewrite(Workbench &Bench, const RegroupThreads &Regroup);
void rewrite(Workbench &Bench, const CompactLanes &Compact);
void rewrite(Workbench &Bench, const RehomeArrays &Rehome);
void rewrite(Workbench &Bench, const UseFastMath &Fast);
void rewrite(Workbench &Bench, const CoarsenThreads &Coarsen);
void rewrite(Workbench &Bench, const SpecialiseDivisors &Specialise);
void rewrite(Workbench &Bench, const LeaveIdleLoop &Leave);

/// Tells the optimiser that each of Roots overlaps no other buffer.
void separate(Workbench &Bench, llvm::ArrayRef<llvm::Value *> Roots);

} // namespace gpuopt
