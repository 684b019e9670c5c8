/// Reads a kernel as independent work at each point of a line or a plane. Any thread may then take
/// any point.
#pragma once

#include "analyzers/Relaunch.h"
#include "clang_plugin/transforms/kit/Draft.h"
#include "clang_plugin/transforms/tiling/Digits.h"
#include "clang_plugin/transforms/tiling/Values.h"

namespace gpuopt::transform::tiling {

struct Coordinate {
  unsigned GridAxis = 0;
  /// Where it is computed, as by `blockIdx.x * blockDim.x + threadIdx.x`.
  std::vector<const Expr *> Places;
  /// Or else the counter of a loop whose turns are independent. Its test then bounds it.
  const VarDecl *Counter = nullptr;
  Symbol Walk;       ///< Addresses move along the coordinate as they do with this.
  LaunchTerm Extent; ///< It runs from zero up to this.
  std::optional<int64_t> ObservedExtent;
};

/// The texts that the column, the row and the thread's one number must stay below. One is empty if
/// the kernel's own guards are enough.
struct Limits {
  std::array<std::string, 2> OfAxes;
  std::string OfNumber;
};

class Coordinates {
public:
  /// Takes the declarations that only serve the old coordinates out of Flat. Throws Refusal if the
  /// kernel depends on its launch in another way, or if its threads work together.
  Coordinates(const KernelCode &Kernel, Outline &Flat, const Stmt *Target);

  /// One or two. The first is the column, along which the kernel's stores are contiguous.
  std::vector<Coordinate> Axes;
  /// A third one, which stays as it is, with a block for each of its values.
  std::optional<Coordinate> Layer;
  /// The statements ahead of a loop that has become a coordinate. They must run for one of its
  /// values only.
  Nodes RunOnce;
  const VarDecl *LiftedCounter = nullptr; ///< Of that loop.
  /// Set if the Axes and the Layer are the digits of one number, which is this.
  std::optional<Coordinate> Number;
  Values Known;

  /// True if Access moves on by one element along one of the Axes.
  bool walks(const MemoryAccess &Access, unsigned Axis) const;

  /// The launch for blocks of Threads that each take Covered points, both by column and row. Gives
  /// the kernel a parameter for each extent that it must test and cannot know.
  Limits relaunch(Draft &Edit, std::array<unsigned, 2> Threads,
                  std::array<unsigned, 2> Covered) const;
  /// The conditions under which the point at Texts is one that the old launch had.
  std::vector<std::string> testsOf(const Limits &Below,
                                   const std::array<std::string, 2> &Texts) const;
  /// Statements that stop the build if a named constant has changed whose value the launch holds.
  std::string assertions() const;

  /// Puts Texts, by column and row, in each place of a coordinate.
  void substitute(Copy &Text, const std::array<std::string, 2> &Texts) const;

private:
  void readLoops(Outline &Flat);
  void findPlaces(const Stmt &Code);
  void liftLoop(Outline &Flat, size_t Index);
  void requireIndependentTurns(const CountedLoop &Loop);
  void takeApart();
  std::string numberText(const std::array<std::string, 2> &Texts) const;
  void dropLayout(Outline &Flat, const Stmt *Target) const;
  Coordinate *along(unsigned GridAxis);

  const KernelCode &Kernel;
  std::set<unsigned> ThreadAxes; ///< Those that have a part in a coordinate.
  std::vector<std::string> Assumptions;
  Digits Parts;                     ///< Of the Number.
  std::vector<const Expr *> Copied; ///< Sizes from which the launch is computed.
};

} // namespace gpuopt::transform::tiling
