/// Learns what the original makes of one input, and holds changed kernels to that.
#pragma once

#include "runtime/replay/Sampler.h"

namespace gpuopt::replay {

class Examiner {
public:
  /// Runs Model twice. Memory has to be ready for its first launch, with the captured input or the
  /// one that MadeUp asks for.
  Examiner(Workspace &Memory, Stopwatch &Clock, Program Model, const LoadRequest &Load,
           const VariedRequest *MadeUp = nullptr);

  /// The time of the second launch, which follows a reset as a checked one does.
  double originalUs() const { return OriginalUs; }
  /// How the two runs compare.
  Outputs repeats() const;
  /// False if the original leaves all memory as it was, as on an input of zeros or NaNs.
  bool isObservable() const { return Observable; }
  /// Whether some output changes with the order in which the threads run.
  bool dependsOnOrder() const;

  /// An output whose order varies on the Captured input is compared in any order here too, even if
  /// it happened to repeat on this input.
  void inheritDisorder(const Examiner &Captured);

  /// Why this input proves nothing, given how the original does on the Captured one. Empty if the
  /// original behaves on it.
  std::string misbehaviour(const Examiner &Captured) const;

  /// The typical size of the floats in each region: at the start, or else of what is written.
  const std::vector<double> &magnitudes();

  struct Examined {
    Trial Result;
    double LaunchUs = 0;
  };
  Examined examine(const Program &Twin, const TrialRequest &Request);

private:
  /// What one launch left.
  struct Findings {
    std::vector<kernels::Yardstick> Allowed;
    std::vector<kernels::Comparison> Regions, Zones;
    std::vector<uint64_t> Bags;
    std::vector<size_t> Wrong; ///< Indices into Regions.
    double LaunchUs = 0;
  };

  double launch(const Program &Kernel, unsigned Round);
  void learnNoise(unsigned Round);
  void nudgeUpTo(unsigned Runs);
  Findings attempt(const Program &Twin, const TrialRequest &Request, unsigned Round);
  bool mayBeRounding(const Findings &Found) const;
  bool isIgnored(size_t Index, const TrialRequest &Request) const;
  Trial report(const Program &Twin, const TrialRequest &Request, const Findings &Found);
  void explain(const Program &Twin, const TrialRequest &Request, const Findings &Found,
               Trial &Into);
  Examined examineOnce(const Program &Twin, const TrialRequest &Request, unsigned Round);

  Workspace &Memory;
  Stopwatch &Clock;
  Program Model;
  Conditions Launch;
  bool Rubbish; ///< What lies in shared memory and round the buffers changes with the round.
  bool ForgivesSwamped;
  bool Observable = false;
  double OriginalUs = 0;
  uint64_t NonFinite = 0;
  std::vector<OutputProfile> Profiles;
  /// For an output that the two runs filled with the same words, their digest in any order.
  std::vector<std::optional<uint64_t>> Bags;
  std::vector<bool> Strays; ///< For each guard zone, whether the original writes there.
  std::vector<double> Magnitudes;
  unsigned NudgedRuns = 0;
};

} // namespace gpuopt::replay
