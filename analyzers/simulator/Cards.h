/// The cards that can be modelled.
#pragma once

#include "model/Device.h"

#include <span>

namespace gpuopt::sim {

struct Card {
  std::string_view Key; ///< As --gpu takes it.
  std::string_view Name;
  unsigned Capability = 0;
  unsigned Multiprocessors = 0;
  double ClockMHz = 0;
  double DramGBs = 0; ///< As published.
  unsigned MemoryGiB = 0;
  unsigned L2MiB = 0;
  /// The next six are of one multiprocessor.
  unsigned Threads = 0, Blocks = 0;
  unsigned SharedKiB = 0;
  unsigned CacheKiB = 0; ///< L1 and shared memory together.
  unsigned Fp32Lanes = 0, Fp64Lanes = 0;
  double Fp16Teraflops = 0, TensorTeraflops = 0; ///< Dense, in half precision.
  bool Checked = false;                          ///< Estimates were compared with this hardware.

  Device device() const;
  Ceilings ceilings() const;
};

std::span<const Card> allCards();

/// Ignores case, spaces and hyphens. Throws Error, with the known ones, if there is no such card.
const Card &cardNamed(std::string_view Name);

} // namespace gpuopt::sim
