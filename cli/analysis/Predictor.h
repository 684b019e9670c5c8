/// Turns diagnoses into findings with gains, by timing each fix's twin beside the control twin.
#pragma once

#include "cli/analysis/Laboratory.h"
#include "rules/Rules.h"

namespace gpuopt {

/// The kernel rebuilt with no fix, and how well it stands for the original.
struct Control {
  TwinRecipe Recipe;
  BuiltTwin Twin;
  double Mismatch = 0; ///< Between its time and the original's, as a fraction.
};

/// Beyond this, a gain over the control twin is only a model of the gain over the original.
constexpr double MostMismatch = 0.10;

class Predictor {
public:
  /// Twins that were timed are saved under TwinFolder, if it is given.
  Predictor(const Laboratory &Lab, Control Baseline, std::optional<Path> TwinFolder)
      : Lab(Lab), Baseline(std::move(Baseline)), TwinFolder(std::move(TwinFolder)) {}

  /// Fills the report's Findings, Combined, BestLaunch, FixedRoof and the costs of its Source.
  void predict(const Facts &Known, const Evidence &Measured,
               const std::vector<Diagnosis> &Diagnoses, bool SearchLaunches, KernelReport &Report);

private:
  /// One fix that was tried on top of the rounds before it.
  struct Attempt {
    const Fix *Tried = nullptr;
    TwinRecipe Recipe;
    std::future<BuiltTwin> Building;
    std::optional<Speedup> Gain; ///< Over the control twin.
    std::string Failure;
    LaunchShape Launch;
    std::vector<ArgumentValue> Changed;
    Resources Uses;
    std::shared_future<Facts> Known; ///< Of the twin. Made only when they are needed.
  };

  /// An advised fix whose facts are on their way, for the picture of a finding's warp.
  struct Sitting {
    Finding *Found;
    const Fix *Change;
    std::shared_future<Facts> Known;
    LaunchShape Launch;
  };

  Attempt start(const TwinRecipe &Base, const Fix &Change) const;
  void finish(Attempt &Try, const Diagnosis &For);
  /// One list of attempts for each diagnosis, with the one to advise first.
  std::vector<std::vector<Attempt>> tryAll(const TwinRecipe &Base,
                                           const std::vector<Diagnosis> &Diagnoses);
  std::vector<Sitting> startPictures(const KernelView &Kernel,
                                     const std::vector<Diagnosis> &Diagnoses,
                                     std::vector<std::vector<Attempt>> &All,
                                     std::vector<Finding> &Findings) const;
  void combine(Attempt Best, const Evidence &Measured, KernelReport &Report);
  std::optional<Alternative> searchLaunches(const Facts &Known, const Evidence &Measured,
                                            const std::vector<Diagnosis> &Diagnoses);
  void save(const BuiltTwin &Twin, const std::string &Rule);

  const Laboratory &Lab;
  Control Baseline;
  std::optional<Path> TwinFolder;
  unsigned Saved = 0;
};

} // namespace gpuopt
