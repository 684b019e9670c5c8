#include "runtime/replay/Stopwatch.h"

#include "runtime/replay/TimingPlan.h"

#include <algorithm>

namespace gpuopt::replay {

/// The gate opens by itself in case a launch waits for the GPU, as one that grows the stack does.
constexpr Seconds GateLimit{0.02};

void Stopwatch::warmUp() {
  if (!LastBusy || since(*LastBusy) > Seconds(1))
    finish([&] { Shared.shutGate(Seconds(0.05)); });
  LastBusy = std::chrono::steady_clock::now();
}

double Stopwatch::timeUs(const Suspect &Who, unsigned Launches, const std::function<void()> &Lead,
                         const std::function<void()> &Timed) {
  supervise(Who, Launches, [&] {
    Shared.shutGate(GateLimit);
    Lead();
    GPUOPT_CU(cuEventRecord)(Start.get(), nullptr);
    Timed();
    GPUOPT_CU(cuEventRecord)(Stop.get(), nullptr);
    Shared.openGate();
  });
  if (LastBusy)
    LastBusy = std::chrono::steady_clock::now();
  // CUDA 13 renames the function to one that drivers for 12.6 lack. Both take the same arguments.
  using Elapsed = CUresult (*)(float *, CUevent, CUevent);
  static const auto ElapsedTime = checked<DriverError>(
      reinterpret_cast<Elapsed>(driverSymbol("cuEventElapsedTime")), "cuEventElapsedTime");
  float Milliseconds = 0;
  ElapsedTime(&Milliseconds, Start.get(), Stop.get());
  return 1000.0 * Milliseconds;
}

double Stopwatch::emptyLaunchUs(unsigned Batch) {
  const auto Once = [&] { Shared.launchNothing(); };
  const auto All = [&] {
    for (unsigned I = 0; I < Batch; ++I)
      Once();
  };
  std::vector<double> Samples(5);
  for (double &Sample : Samples)
    Sample = timeUs(ownWork(), Batch, Once, All) / Batch;
  return median(Samples);
}

double Stopwatch::withoutEventCost(double AloneUs) {
  if (!Empty)
    Empty = {emptyLaunchUs(1), emptyLaunchUs(100)};
  return Empty->InRowUs + std::max(0.0, AloneUs - Empty->AloneUs);
}

} // namespace gpuopt::replay
