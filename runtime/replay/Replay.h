/// One loaded capsule, and the experiments that are made on it.
#pragma once

#include "runtime/replay/AddressSpace.h"
#include "runtime/replay/Examiner.h"

namespace gpuopt::replay {

class Replay {
public:
  /// Maps the capsule, runs the original for its output, and finds how to time it.
  Replay(const Gpu &Card, Tools &Shared, Stopwatch &Clock, Capsule Opened,
         std::list<Reservation> Held, const LoadRequest &Request);

  const Baseline &baseline() const { return Measured; }
  Trial tryTwin(const TrialRequest &Request);
  Trial tryVaried(const VariedRequest &Request);
  void runFenced(const FencedRequest &Request);
  void probe(const ProbeRequest &Request);

  /// Binds a kernel that is expected to be slow, in a module of its own, and resets its memory.
  Program prepareAfresh(const TwinImage &Twin);

  const Method &method() const { return How; }
  void approach(const Program &Kernel) { Launcher.approach(Kernel, How); }

private:
  Program bind(const TwinImage &Twin);
  Program model();
  bool takesSameTimeOnOwnOutput(double RoughUs);
  void adopt(std::vector<double> SamplesUs);
  void chooseMethod(double RoughUs, const LoadRequest &Request);
  void timePairs(const Program &Twin, const Program &Against, Timing Timed, Trial &Into);

  const Gpu &Card;
  LoadRequest Asked;
  Stopwatch &Clock;
  AddressSpace Addresses;
  Module OwnCode;
  Capsule Saved;
  Textures Images;
  std::map<std::string, Module> CodeByHash;
  std::list<Module> SingleUseCode;
  Program Original;
  Workspace Memory;
  Sampler Launcher;
  std::optional<Examiner> Outcome;
  Method How;
  Baseline Measured;
};

/// Fills the capsule's memory and launches Twin, with none of the worker's own kernels.
void launchOnce(const Gpu &Card, Capsule Opened, std::list<Reservation> Held,
                const TwinImage &Twin);

} // namespace gpuopt::replay
