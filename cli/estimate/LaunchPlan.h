/// Puts together the launch to model, from the source and the command line.
#pragma once

#include "analyzers/simulator/Block.h"
#include "cli/estimate/Estimate.h"
#include "cli/estimate/RecordedLaunches.h"
#include "model/Replay.h"

namespace gpuopt {

/// What the command line says of the launch. Options override a recorded run, and that
/// the source.
struct GivenLaunch {
  /// Throws Error for a malformed shape or value.
  explicit GivenLaunch(const EstimateArguments &Arguments);
  /// Parts with Values, for a caller that takes no arrays. Throws Error if one is given.
  LaunchSite withNumbers() const;

  LaunchSite Parts;
  std::map<std::string, std::vector<double>> Values; ///< An array has several.
  std::map<std::string, RecordedLaunch> Recorded;
};

inline bool isNumber(const KernelArgument &Each) {
  return Each.Kind == KernelArgument::Integer || Each.Kind == KernelArgument::Real;
}

/// The bytes of an integer or real argument, and zeros for any other. Throws Error if Value does
/// not fit.
ArgumentValue valueFor(const KernelArgument &Number, double Value);

class LaunchPlan {
public:
  /// Of several launches in the source, takes the largest. Throws Error if a value does not fit.
  LaunchPlan(const KernelSource &Source, const GivenLaunch &Given);

  /// Throws Error, naming their options, if parts that the kernel's time depends on are missing.
  void requireAllFor(const sim::Program &Kernel, const Facts &Known) const;
  /// Fills Input.Holds with the types that the kernel reads its buffers as.
  void describeBuffers(const sim::Program &Kernel, const Facts &Known);
  /// The arguments that have the modelled value in each of the source's launches.
  std::vector<std::string> steadyArguments() const;
  /// Where the launch came from, and its arguments.
  Note origin(const sim::Program &Kernel) const;

  sim::Launch Input;

private:
  void follow(const RecordedLaunch &Launch);
  void pack(const KernelArgument &Each, size_t Index);
  void packGiven(const KernelArgument &Each, size_t Index, const std::vector<double> &Numbers);
  void packArray(const KernelArgument &Array, const std::vector<double> &Integers);
  bool isUnknownArray(const KernelArgument &Each) const;

  const KernelSource &Source;
  LaunchSite Site;
  const RecordedLaunch *Recorded = nullptr;
  bool HasRun = false; ///< One was given, whether or not the kernel is in it.
};

} // namespace gpuopt
