/// One loaded capsule, and the experiments that are made on it.
#pragma once

#include "runtime/replay/AddressSpace.h"
#include "runtime/replay/Sampler.h"

namespace gpuopt::replay {

class Replay {
public:
  /// Maps the capsule, runs the original for its output, and finds how to time it.
  Replay(const Gpu &Card, Tools &Shared, Stopwatch &Clock, Capsule Opened,
         std::list<Reservation> Held, const LoadRequest &Request);

  const Baseline &baseline() const { return Measured; }
  Trial tryTwin(const TrialRequest &Request);
  void probe(const ProbeRequest &Request);

  /// Binds a kernel that is expected to be slow, in a module of its own, and resets its memory.
  Program prepareAfresh(const TwinImage &Twin);

  const Method &method() const { return How; }
  void approach(const Program &Kernel) { Launcher.approach(Kernel, How); }

private:
  Program bind(const TwinImage &Twin);
  double learnOutput(const LoadRequest &Request);
  bool takesSameTimeOnOwnOutput(double RoughUs);
  void adopt(std::vector<double> SamplesUs);
  void chooseMethod(double RoughUs, const LoadRequest &Request);
  void timePairs(const Program &Twin, const Program &Against, Trial &Into);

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
  Standard Expected;
  Method How;
  Baseline Measured;
};

} // namespace gpuopt::replay
