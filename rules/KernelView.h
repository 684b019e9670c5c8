/// What rules may ask of a kernel. The answers are counted if it was measured, else from the facts.
#pragma once

#include "analyzers/Evaluator.h"
#include "analyzers/WarpModel.h"
#include "model/Evidence.h"

namespace gpuopt {

class KernelView {
public:
  /// A kernel that has not run, under an assumed block shape.
  KernelView(const Facts &Known, const Dim3 &Block);
  KernelView(const Facts &Known, const Evidence &Measured);

  const Facts &facts() const { return Known; }
  /// Null if it has not run.
  const Evidence *evidence() const { return Measured; }
  /// Null if it was not counted.
  const Census *census() const;
  const LaunchShape &launch() const { return In.Launch; }
  const Scenario &scenario() const { return In; }
  /// The same kernel, with unknown integers guessed otherwise.
  KernelView withOtherGuess() const;
  /// Evaluates for a warp away from the grid's edge.
  Evaluator evaluator(unsigned Warp = 0) const;

  /// Those to Where, without the ones that were merged away or never ran.
  std::vector<const Access *> accesses(Space Where) const;
  const Access *accessAt(SiteId Id) const;
  const SiteCounts *countsAt(SiteId Id) const;
  /// The warp instructions that it became. Zero if the kernel was not counted.
  double instructionsAt(const Site &At) const;
  /// How often a warp is likely to get there, by the turns of the loops around it.
  double timesAt(const Site &At) const;
  /// How often warps get there if that was counted, or else how often one is likely to.
  double weightOf(const Access &At) const;

  std::optional<AccessCost> costOf(const Access &At) const;
  /// Some warps' accesses in the first turns of its loops, with addresses relative to the buffer.
  /// Empty if the address depends on data.
  std::vector<WarpAccess> samplesOf(const Access &At) const;
  /// True if the facts tell which lanes get there.
  bool knowsLanesAt(const Site &At) const;

  /// What keeps an index from being a constant once the compiler has unrolled what it can.
  enum class Index : uint8_t { Constant, OfRolledLoop, OfData };
  Index indexOf(const Access &At) const;
  bool isIndexedAtRunTime(const Access &At) const { return indexOf(At) != Index::Constant; }

  /// How Value changes from one thread to the next along an axis, if that is steady.
  std::optional<int64_t> strideAlong(ExprId Value, unsigned Axis) const;
  /// How Value changes from one block to the next along an axis.
  std::optional<int64_t> blockStrideAlong(ExprId Value, unsigned Axis) const;
  /// How Value changes from one turn of a loop to the next, if that is steady.
  std::optional<int64_t> stepIn(ExprId Value, unsigned Loop) const;
  /// How often the first warp gets to the site in Loop, if that is at most Limit.
  std::optional<unsigned> turnsOf(const Site &At, unsigned Loop, unsigned Limit) const;
  /// Innermost first.
  std::vector<unsigned> loopsAround(const Site &At) const;
  bool usesAxis(unsigned Axis) const;

  /// The captured value of the pointer that the access goes through, and its allocation.
  std::optional<uint64_t> pointerOf(const Access &At) const;
  const Region *regionOf(const Access &At) const;
  std::string nameOf(const Access &At) const;
  /// Set if Value is just an argument.
  std::optional<std::string> nameOf(ExprId Value) const;

private:
  double likelyTurnsOf(unsigned Loop) const;

  const Facts &Known;
  const Evidence *Measured = nullptr;
  Scenario In;
  mutable std::map<unsigned, double> LikelyTurns; ///< By loop.
};

} // namespace gpuopt
