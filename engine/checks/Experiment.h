/// One capsule and one edit: how to launch the two kernels on it, and how to read the answer.
#pragma once

#include "analyzers/Relaunch.h"
#include "engine/checks/Thorough.h"

namespace gpuopt {

class Experiment {
public:
  /// Throws Error if the capsule cannot be read.
  Experiment(const KeptLaunch &Kernel, LoadRequest Load, const EditedImage &Edit);

  const LoadRequest &load() const { return Load; }
  const Capsule &input() const { return Input; }
  const EditedImage &edit() const { return Edit; }
  LaunchInput captured() const { return {Input.Launch, Input.Arguments}; }

  /// Whether it is certain what the edit makes of that launch of the original.
  bool knowsLaunchFor(const LaunchInput &Launch) const;

  TwinImage original(const LaunchInput &Launch) const;
  /// Takes the original's launch. Throws Error if the edit makes none that is valid of it.
  TwinImage edited(const LaunchInput &Launch) const;
  TrialRequest request(const LaunchInput &Launch, Timing Timed) const;

private:
  const EditedImage &Edit;
  LoadRequest Load;
  Capsule Input;
  bool IsMain;
  std::vector<uint64_t> Ignored;
};

constexpr const char *UnknownLaunch = "the edit's launch is not known for those sizes";

/// Asks again without nudges, if the original has faulted on them.
Trial askForTrial(Replayer &Worker, TrialRequest Request);
Trial askForTrial(Replayer &Worker, VariedRequest Request);

/// Says "C: 3 of 64 elements differ, the first at index 5, ...".
std::string describe(const Mismatch &Difference);

/// Subject says what was tried, as "64 blocks of 256 threads".
CheckResult resultOf(std::string Name, const std::string &Subject, const Trial &Tried);
/// Throws Failure again if it is about the machine.
CheckResult resultOf(std::string Name, const std::string &Subject, const ReplayFailure &Failure);

} // namespace gpuopt
