/// Decides which loads of a loop go through shared tiles, and what stays in registers meanwhile.
#pragma once

#include "clang_plugin/transforms/tiling/Coordinates.h"

namespace gpuopt::transform::tiling {

/// The accesses of a loop to one address.
struct Element {
  MemoryAccess First;
  std::vector<const Expr *> Sites;
};

/// It holds what several turns read: once, or for each column or each row of the block.
struct Tile : Element {
  std::optional<unsigned> Axis;
  bool IsContiguousInTurns = false;
  Steps Conditions; ///< Under which the loop reads it.
};

struct TilePlan {
  /// Nest is Loop, or a loop round it that the block's threads are to run in step. Throws Refusal.
  TilePlan(const KernelCode &Kernel, const CountedLoop &Loop, const ForStmt &Nest);

  const KernelCode &Kernel;
  CountedLoop Loop;
  const ForStmt &Nest;
  std::vector<CountedLoop> Around; ///< The other loops of the nest, from the outside in.
  Outline Flat;
  Coordinates Points;
  /// The declarations in the nest that can be repeated where tiles are loaded.
  Steps Inner;
  std::vector<Tile> Tiles;
  /// Places in memory that the loop updates in every turn, and that become registers.
  std::vector<Element> Sums;
  /// The variables that each output keeps from one phase to the next.
  std::vector<const VarDecl *> State;
  unsigned UntiledLoads = 0;
  /// The loop's body may also run for an output that a guard has turned away.
  bool IsHarmless = false;
  /// Each guard can be tested again, as against kept in a flag.
  bool HasPureGuards = true;
  /// No guard ties a row to a column, so they tell which rows and columns may be loaded.
  bool HasSeparateGuards = true;
  std::vector<std::string> Assumptions;

  const Values &known() const { return Points.Known; }
  /// Those of all tiles and sums.
  Nodes sites() const;

private:
  void readNest();
  void findSums(const Effects &Done);
  void addTile(const MemoryAccess &Load);
  void findState();
  bool isHarmless(const Effects &Done) const;
  void assumeDisjoint(const Effects &Done);
};

} // namespace gpuopt::transform::tiling
