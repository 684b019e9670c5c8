/// Launches a kernel as a Method says: to time it, or for a profiler to watch.
#pragma once

#include "runtime/replay/Stopwatch.h"
#include "runtime/replay/TimingPlan.h"
#include "runtime/replay/Workspace.h"

namespace gpuopt::replay {

class Sampler {
public:
  Sampler(Tools &Shared, Stopwatch &Clock, Workspace &Memory)
      : Shared(Shared), Clock(Clock), Memory(Memory) {}

  double sampleUs(const Program &Kernel, const Method &How);
  std::vector<double> samplesUs(const Program &Kernel, const Method &How, size_t Samples);
  double medianUs(const Program &Kernel, const Method &How, size_t Samples);

  /// Does all that comes before a sample's timed launches.
  void approach(const Program &Kernel, const Method &How);

private:
  void prepareMemory(const Program &Kernel, const Method &How);
  void queueLeads(const Program &Kernel, const Method &How);

  Tools &Shared;
  Stopwatch &Clock;
  Workspace &Memory;
};

/// Makes so many launches on memory as it stands, and waits for them.
void run(const Program &Kernel, unsigned Launches = 1);

} // namespace gpuopt::replay
