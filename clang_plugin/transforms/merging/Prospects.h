/// Judges from the replayed launch how much more work for each thread could bring.
#pragma once

#include "clang_plugin/transforms/merging/Interleave.h"

namespace gpuopt::transform::merging {

/// Without a run, the card is taken to be well filled by a kernel that waits for memory.
class Prospects {
public:
  explicit Prospects(const KernelCode &Kernel);

  /// How many times the launch fills the card.
  double waves() const { return Waves; }
  /// True if the kernel is so near the limit of DRAM that no such edit can pay.
  bool isAtRoof() const { return IsAtRoof; }
  /// True if its blocks end so soon that starting them is much of their cost.
  bool hasBriefBlocks() const { return LifetimeUs < 6; }
  /// True if enough threads are left to keep the card busy. Fewer do if they share their loads.
  bool canSpare(unsigned Factor, const Savings &Saved) const;
  /// The likely gain.
  double gainOf(unsigned Factor, const Savings &Saved) const;
  /// Gain, or little without a run: such an edit gains on one kernel and loses on the next.
  double believed(double Gain) const;

private:
  bool WasSeen;
  double Waves = 16;
  double LifetimeUs = 3; ///< Of one block.
  double Utilisation = 0.5;
  bool IsAtRoof = false;
};

} // namespace gpuopt::transform::merging
