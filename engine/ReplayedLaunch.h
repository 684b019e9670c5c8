/// The experiments that can be made on one captured launch.
#pragma once

#include "engine/Options.h"
#include "engine/Progress.h"
#include "engine/Replayer.h"
#include "engine/checks/BufferUses.h"
#include "model/Evidence.h"
#include "toolchain/Compiler.h"

namespace gpuopt {

/// What the analysis of every kernel shares.
struct StudyContext {
  const AnalysisOptions &Options;
  Compiler &Tools;
  Replayer &Worker;
  Progress &Status;
  std::optional<Ceilings> &Peaks;  ///< Measured with the first kernel that is replayed.
  std::optional<Note> &NoCounters; ///< Why this machine gives none, once that has been seen.
};

class ReplayedLaunch {
public:
  ReplayedLaunch(const StudyContext &Shared, const Capsule &Input) : Shared(Shared), Input(Input) {}

  const StudyContext &shared() const { return Shared; }

  /// Checks Twin's output and times it beside Against, or beside the original if that is null.
  Trial race(const BuiltTwin &Twin, const BuiltTwin *Against, FixClass Class = FixClass::Rounding,
             Timing Timed = Timing::Steady, const std::vector<uint64_t> &Ignored = {}) const;
  /// Runs a counted twin. Notes gets what it could not count.
  Census count(const BuiltTwin &Twin, std::vector<Note> &Notes) const;
  TwinImage imageOf(const BuiltTwin &Twin) const;

private:
  const StudyContext &Shared;
  const Capsule &Input;
  mutable bool Nudges = true; ///< Until the original has faulted on nudged input.
};

/// Twin's image, with its variables matched to those of the capsule.
TwinImage imageOn(const Capsule &Input, const BuiltTwin &Twin);

/// What a race that was timed shows, with its interval widened by a relative Allowance.
Speedup gainIn(const Trial &Race, double Allowance);

/// The captured addresses that the kernel knows by name: its pointer arguments, and variables.
std::multimap<std::string, uint64_t> namedAddresses(const KernelSource &Kernel,
                                                    const Capsule &Input);

} // namespace gpuopt
