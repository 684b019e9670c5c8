/// Times work on the GPU with events, so that the host's pace does not show in the result.
#pragma once

#include "runtime/replay/Tools.h"

namespace gpuopt::replay {

class Stopwatch {
public:
  explicit Stopwatch(Tools &Shared) : Shared(Shared) {}

  /// Raises the clocks of a GPU that has been idle.
  void warmUp();

  /// Queues Lead and Timed behind the gate, lets them run, and returns the time of Timed.
  double timeUs(const Suspect &Who, unsigned Launches, const std::function<void()> &Lead,
                const std::function<void()> &Timed);

  /// What a launch that was timed alone would take as one of many in a row.
  double withoutEventCost(double AloneUs);

private:
  double emptyLaunchUs(unsigned Batch);

  Tools &Shared;
  Event Start = makeEvent();
  Event Stop = makeEvent();
  std::optional<std::chrono::steady_clock::time_point> LastBusy;
  struct EmptyLaunch {
    double AloneUs;
    double InRowUs;
  };
  std::optional<EmptyLaunch> Empty;
};

} // namespace gpuopt::replay
