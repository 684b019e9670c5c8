/// What a warp or a block did, as one row of numbers that can be added and scaled.
#pragma once

#include "analyzers/simulator/Program.h"

#include <valarray>

namespace gpuopt::sim {

struct Ledger {
  enum Total : uint8_t {
    Steps,
    L1Cycles,
    L2Cycles,
    MissedSectors,
    MissedLines,
    NewSectorsRead, ///< That no earlier block touched, like the next three.
    NewFetches,
    NewSectorsWritten,
    NewBytesWritten,
    AtomicCycles,
    Totals,
  };
  /// Sums over the executions of a run, which has only the first two, or of an access.
  enum Field : uint8_t { Warps, Lanes, Actual, Ideal, Wavefronts, Collisions, Fields };

  explicit Ledger(const Program &Kernel)
      : Accesses(Kernel.Accesses), Row(Totals + Accesses * Fields + 2 * Kernel.Runs.size()) {}

  double &operator[](Total Which) { return Row[Which]; }
  double operator[](Total Which) const { return Row[Which]; }
  double *access(size_t Index) { return &Row[Totals + Index * Fields]; }
  const double *access(size_t Index) const { return &Row[Totals + Index * Fields]; }
  double *run(size_t Index) { return &Row[Totals + Accesses * Fields + 2 * Index]; }
  const double *run(size_t Index) const { return &Row[Totals + Accesses * Fields + 2 * Index]; }

  size_t Accesses;
  std::valarray<double> Row;
};

/// A time in a warp that has the multiprocessor to itself.
struct Moment {
  double Cycles = 0;
  double Trips = 0; ///< To L2 or beyond, one after the other. Cycles has DramLatency for each.

  bool operator<(const Moment &Other) const { return Cycles < Other.Cycles; }
  Moment operator+(const Moment &More) const { return {Cycles + More.Cycles, Trips + More.Trips}; }
};

} // namespace gpuopt::sim
