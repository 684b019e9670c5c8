/// Checks and times candidates on a captured launch.
#pragma once

#include "engine/ReplayedLaunch.h"
#include "engine/search/Search.h"

namespace gpuopt {

class ReplayEvaluator : public CandidateEvaluator {
public:
  /// What a kind of candidate is timed beside.
  struct Control {
    std::optional<BuiltTwin> Image; ///< Absent for the program's own kernel.
    double Mismatch = 0;            ///< Between its time and the program's own, as a fraction.
  };

  /// TwinControl is asked only if there is a twin, and throws Error if Clang's copy is unfit.
  ReplayEvaluator(const ReplayedLaunch &Replayed, std::string Compiler, Control OfEdits,
                  std::function<Control()> TwinControl)
      : Replayed(Replayed), Compiler(std::move(Compiler)), OfEdits(std::move(OfEdits)),
        TwinControl(std::move(TwinControl)) {}

  Evaluation evaluate(const Candidate &Built, Precision How) override;

  /// Set if the replay is so unlike the program that its gains are only a model of those there.
  bool IsUnfaithful = false;

private:
  Evaluation race(const Candidate &Built, Precision How);

  const ReplayedLaunch &Replayed;
  std::string Compiler;
  Control OfEdits;
  std::function<Control()> TwinControl;
  std::optional<Control> OfTwins;
};

/// Beyond this, a gain over a rebuilt kernel is only a model of the gain over the original.
constexpr double MostMismatch = 0.10;

/// Why a trial's output is not the original's, in a sentence.
std::string describeDifference(const Trial &Race);

} // namespace gpuopt
