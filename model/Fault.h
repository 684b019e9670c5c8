/// What a rule found, in the terms by which transforms are chosen.
#pragma once

#include "model/Basics.h"

#include <map>
#include <vector>

namespace gpuopt {

/// model/Transforms.def lists the transforms that may mend each.
enum class Fault : uint8_t {
  UntriedLaunch,  ///< No fault: a hot kernel's launch is searched in any case.
  WrongAxis,      ///< Another axis than x walks along memory.
  ThinBlock,      ///< A block is so narrow that a warp spans many rows.
  WrongDigit,     ///< A flat index is split by division the wrong way round.
  OwnChunk,       ///< Each thread walks along memory in a loop.
  Interleaved,    ///< Lanes are a steady stride apart, as in an array of structs.
  BankConflict,   ///< In shared memory.
  DoubleMath,     ///< On floats, by accident.
  RepeatedAccess, ///< Because pointers may alias.
  HotAtomic,      ///< Many threads update one address.
  Divergence,     ///< Warps run both sides of a branch.
  LocalArray,     ///< An array lies in local memory.
  Spill,          ///< Registers spill.
  FewBlocks,      ///< For the card.
  LowOccupancy,   ///< Few warps are resident.
  SlowMath,       ///< Exact division, roots or transcendentals.
  NarrowAccess,   ///< Too few bytes are in flight for each thread.
  Division,       ///< Of integers, by a run-time value.
  IdleTurns,      ///< A loop goes on after its work has ended.
  FewThreads,     ///< Too few threads each run a long loop.
  UnsharedReuse,  ///< Neighbouring threads read the same data again.
  LittleWork,     ///< A thread or block does too little to cover its overhead.
  Synchronising,  ///< Barriers and shared-memory trees take much of the time.
  SerialLoads,    ///< A loop waits for one load in each turn.
  InvariantWork,  ///< A loop or a whole launch computes the same thing again.
  SteadyArgument, ///< An argument that never changes steers loops or branches.
  IndirectCall,   ///< Virtual, or through a pointer.
};
constexpr auto namesOf(Fault) {
  return std::array{"untried-launch",  "wrong-axis",      "thin-block",    "wrong-digit",
                    "own-chunk",       "interleaved",     "bank-conflict", "double-math",
                    "repeated-access", "hot-atomic",      "divergence",    "local-array",
                    "spill",           "few-blocks",      "low-occupancy", "slow-math",
                    "narrow-access",   "division",        "idle-turns",    "few-threads",
                    "unshared-reuse",  "little-work",     "synchronising", "serial-loads",
                    "invariant-work",  "steady-argument", "indirect-call"};
}

/// One finding, as a transform is told of it.
struct Lead {
  Fault Kind = Fault::UntriedLaunch;
  std::vector<Location> Places; ///< Empty for the kernel as a whole.
  /// What the rule measured and the source does not show. The transform's page names those it
  /// reads.
  std::map<std::string, int64_t> Figures;

  void fields(auto &F) { F("fault", Kind)("places", Places)("figures", Figures); }
};

} // namespace gpuopt
