/// Turns diagnoses into findings with gains, by timing each fix's twin beside the control twin.
#pragma once

#include "engine/ReplayedLaunch.h"
#include "rules/Rules.h"

#include <cmath>

namespace gpuopt {

/// The kernel rebuilt with no fix, and how well it stands for the original.
struct Control {
  TwinRecipe Recipe;
  BuiltTwin Twin;
  double Mismatch = 0; ///< Between its time and the original's, as a fraction.
};

/// Beyond this, a gain over the control twin is only a model of the gain over the original.
constexpr double MostMismatch = 0.10;

/// What is done for a kernel besides timing each fix.
struct Effort {
  bool SearchLaunches = true;
  bool Thorough = true; ///< Hardware counters, stalls, and fixes on top of the best one.
  /// Each further fix compiles the kernel twice more, which for a larger one costs too much.
  double MostSitesToCombine = INFINITY;
};

class Predictor {
public:
  /// Twins that were timed are saved under TwinFolder, if it is given.
  Predictor(const ReplayedLaunch &Replayed, Control Baseline, std::optional<Path> TwinFolder)
      : Replayed(Replayed), Baseline(std::move(Baseline)), TwinFolder(std::move(TwinFolder)) {}

  /// Starts to build the twins, which leaves the GPU free until `finish`. The arguments must last.
  void begin(const KernelView &Kernel, const std::vector<Diagnosis> &Diagnoses, Effort Wanted);
  /// Fills the report's Findings, Combined, BestLaunch, LaunchesTried, FixedRoof and the costs of
  /// its Source.
  void finish(const KernelView &Kernel, const std::vector<Diagnosis> &Diagnoses, Effort Wanted,
              KernelReport &Report);

private:
  /// One fix that was tried on top of the rounds before it.
  struct Attempt {
    const Fix *Tried = nullptr;
    TwinRecipe Recipe;
    std::future<BuiltTwin> Building;
    std::optional<Speedup> Gain; ///< Over the control twin.
    std::string Failure;
    bool Crashed = false; ///< It faulted or hung.
    BuiltTwin Twin;
    Resources Uses;
    /// Of the twin. Made only when they are needed.
    std::shared_future<Facts> Known;
    std::future<BuiltTwin> Counting;
  };

  /// An advised fix whose facts are on their way, for the picture of a finding's warp.
  struct Sitting {
    Finding *Found;
    const Fix *Change;
    std::shared_future<Facts> Known;
    LaunchShape Launch;
  };

  /// One list for each diagnosis.
  using Attempts = std::vector<std::vector<Attempt>>;

  Attempt start(const TwinRecipe &Base, const BuiltTwin &Built, const Fix &Change) const;
  Attempts startAll(const TwinRecipe &Base, const BuiltTwin &Built,
                    const std::vector<Diagnosis> &Diagnoses) const;
  void time(Attempt &Try, const Diagnosis &For);
  /// Leaves the one to advise first in each list.
  void timeAll(Attempts &All, const std::vector<Diagnosis> &Diagnoses);
  bool outgrowsACrash(const Attempt &Try, const std::vector<Attempt> &Others) const;
  std::vector<Sitting> startPictures(const KernelView &Kernel,
                                     const std::vector<Diagnosis> &Diagnoses, Attempts &All,
                                     std::vector<Finding> &Findings) const;
  void combine(Attempt Best, const Evidence &Measured, KernelReport &Report);
  void searchLaunches(KernelReport &Report);
  void save(const BuiltTwin &Twin, const std::string &Rule);

  const ReplayedLaunch &Replayed;
  Control Baseline;
  std::optional<Path> TwinFolder;
  unsigned Saved = 0;
  std::vector<Diagnosis> Search;
  Attempts OfFindings, OfSearch;
};

} // namespace gpuopt
