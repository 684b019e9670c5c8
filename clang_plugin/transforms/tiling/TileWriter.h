/// Writes the body of a tiled kernel.
#pragma once

#include "clang_plugin/transforms/tiling/TilePlan.h"

namespace gpuopt::transform::tiling {

/// Pairs are by column and row.
struct TileShape {
  std::array<unsigned, 2> Threads{1, 1};
  std::array<unsigned, 2> Outputs{1, 1}; ///< Of each thread.
  unsigned Turns = 0;                    ///< In a tile.
  bool Prefetches = false; ///< The next tiles are loaded into registers while these are used.

  unsigned covered(unsigned Axis) const { return Threads[Axis] * Outputs[Axis]; }
  /// Elements at the end of each of a tile's rows. They spread a transposing store over the banks,
  /// and keep a thread's neighbouring elements aligned for one wide load.
  unsigned paddingOf(const Tile &Each) const {
    return Each.Axis && Each.IsContiguousInTurns ? std::min(Outputs[*Each.Axis], 4U) : 0;
  }
};

/// Throws Refusal.
void writeTiled(const TilePlan &Plan, const TileShape &Shape, Draft &Edit);

} // namespace gpuopt::transform::tiling
