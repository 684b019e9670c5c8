/// Prices each warp-wide access, and remembers where accesses went.
#pragma once

#include "analyzers/simulator/Ledger.h"
#include "analyzers/simulator/Memory.h"

namespace gpuopt::sim {

/// The bytes from the lowest touched to just past the highest.
struct Extent {
  Word Lowest = UINT64_MAX, Highest = 0;

  void add(const Extent &More) {
    Lowest = std::min(Lowest, More.Lowest);
    Highest = std::max(Highest, More.Highest);
  }
  Word bytes() const { return Highest > Lowest ? Highest - Lowest : 0; }
};

class Meter {
public:
  Meter(const Program &Kernel, double LinesForAWarp)
      : Traces(Kernel.Accesses), Cache(LinesForAWarp) {}

  void startBlock();
  /// Enters the access in Book, and gives the wait for its result.
  Moment charge(const Step &At, Space In, const WarpAccess &Access, unsigned Warp, Ledger &Book);

  struct Trace {
    Space In = Space::Unknown;
    Extent Reach;
    std::set<Word> Distinct; ///< Of an atomic's first few executions in each block, like Lanes.
    double Lanes = 0;
    unsigned InThisBlock = 0;
    /// The last access, moved to the first line, and its costs. Most repeat it.
    WarpAccess Pattern{.Bytes = 0};
    AccessCost Cost;
    double Wavefronts = 0;
    unsigned Collisions = 0;
  };
  struct AtomicUnit {
    double Cycles = 0;
    unsigned Blocks = 0, LastBlock = 0;
  };

  std::vector<Trace> Traces;
  std::map<Word, Extent> Read, Written; ///< By buffer.
  std::map<Word, AtomicUnit> Units;
  Caches Cache;

private:
  void trace(Trace &Into, Space In, const WarpAccess &Access);
  Moment chargeGlobal(const Step &At, const WarpAccess &Access, unsigned Warp, Ledger &Book);
  void chargeAtomic(const Step &At, const WarpAccess &Access, Ledger &Book);

  unsigned Block = 0;
};

} // namespace gpuopt::sim
