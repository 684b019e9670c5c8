/// What a kernel does with the indices and sizes of its launch, and so which launches it can take.
#pragma once

#include "clang_plugin/transforms/kit/Dependence.h"
#include "clang_plugin/transforms/launch/Guards.h"

namespace gpuopt::transform {

/// A whole sum of products that has a built-in variable in it, where it is put to some other use.
struct IndexUse {
  const Expr *Node = nullptr;
  Polynomial Value;
};

/// A loop that shares items out: `for (i = Start; i < Bound; i += Step)`, or a `while` to the same
/// effect, where Step is as many as the threads or blocks that Start tells apart.
struct StridedLoop {
  const Stmt *Loop = nullptr;
  const VarDecl *Counter = nullptr;
  IndexUse Start, Step;
  Polynomial Bound;
  bool OverBlocks = false, OverThreads = false;
};

struct AxisUse {
  bool ReadsThread = false, ReadsBlock = false, ReadsBlockDim = false, ReadsGridDim = false;
  /// It reads only blockIdx * blockDim + threadIdx, gridDim * blockDim, and the lane.
  bool OnlyNumbersGrid = true;
  bool ReadsLane = false;      ///< As threadIdx.x % 32.
  bool TilesByBlock = false;   ///< It multiplies blockIdx by something that follows blockDim.
  bool UsesBlockAlone = false; ///< As an item's number, or the place of a block's result.
  std::vector<StridedLoop> Loops;
  /// These indices and sizes occur only in the heads of those loops.
  bool SharesOutBlocks = false, SharesOutThreads = false;
};

struct ThreadUse {
  explicit ThreadUse(const KernelCode &Kernel);

  /// True if a block's threads share memory or wait for each other.
  bool blocksCooperate() const;
  /// True if nothing but the turns of the axis's strided loops has an effect, and no turn hands a
  /// value to the next. Then it cannot matter which thread takes which.
  bool turnsAreIndependent(unsigned Axis) const;
  /// True if sums of real numbers may come out in another order with other threads.
  bool mayReorderSums() const;
  /// How Value changes from one thread to the next along Axis, in the first turn of each loop.
  std::optional<Polynomial> strideAlong(Polynomial Value, unsigned Axis) const;

  const KernelCode &Kernel;
  Effects Done;
  Dependence Flow;
  std::vector<IndexUse> Uses;
  std::array<AxisUse, 3> Axes;
  /// A library, assembly or code under an #if reads the indices too, in ways that are not listed.
  bool HasHiddenReads = false;
};

/// blockIdx * blockDim + threadIdx.
Polynomial gridIndex(unsigned Axis);

} // namespace gpuopt::transform
