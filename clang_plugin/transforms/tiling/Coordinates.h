/// Reads a kernel as independent work at each point of a line or a plane. Any thread may then take
/// any point.
#pragma once

#include "analyzers/Relaunch.h"
#include "clang_plugin/transforms/kit/Draft.h"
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
  Values Known;

  /// The launch for blocks of Threads that each take Covered points, both by column and row. Gives
  /// the kernel a parameter for each extent that it must test, and returns their names.
  std::array<std::string, 2> relaunch(Draft &Edit, std::array<unsigned, 2> Threads,
                                      std::array<unsigned, 2> Covered) const;

  /// Puts Texts, by column and row, in each place of a coordinate.
  void substitute(Copy &Text, const std::array<std::string, 2> &Texts) const;

private:
  void readLoops(Outline &Flat);
  void findPlaces(const Stmt &Code);
  void liftLoop(Outline &Flat, size_t Index);
  void requireIndependentTurns(const CountedLoop &Loop);
  void dropLayout(Outline &Flat, const Stmt *Target) const;
  Coordinate *along(unsigned GridAxis);

  const KernelCode &Kernel;
  std::set<unsigned> ThreadAxes; ///< Those that have a part in a coordinate.
  std::vector<std::string> Assumptions;
};

} // namespace gpuopt::transform::tiling
