/// One warp's state, and how it jumps over the turns of a long loop.
#pragma once

#include "analyzers/simulator/Ledger.h"

namespace gpuopt::sim {

/// Watches one loop from its entry. If its counters rise evenly, it charges the turns that are
/// left at the rate of those that it has watched, and moves the counters on.
struct LoopWatch {
  uint64_t Turn = 0;
  double StepsAtEntry = 0;
  uint64_t Since = 0;               ///< The turn at which the rest was noted, or zero.
  std::vector<Lanes> Values, Paces; ///< Of the loop's Written.
  std::valarray<double> Row;
  Moment Clock;
};

struct Warp {
  struct Path {
    unsigned Run = 0;
    unsigned Rejoin = 0;
    LaneMask Active = 0;
  };

  std::vector<Path> Paths; ///< A stack. Empty once the warp has ended.
  LaneMask Ended = 0;
  std::vector<Lanes> Registers;
  std::vector<Moment> Ready; ///< Of each register.
  Moment Clock;
  std::vector<uint8_t> Local;
  std::vector<LoopWatch> Watches;
  Ledger Book;

  /// To be called at the head of each turn.
  void startTurn(const Program &Kernel, unsigned LoopIndex);
};

} // namespace gpuopt::sim
