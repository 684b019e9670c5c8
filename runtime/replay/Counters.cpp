#include "runtime/replay/Counters.h"

#include "runtime/cuda/Counters.h"
#include "runtime/replay/Profiler.h"

namespace gpuopt::replay {

HardwareCounters readCounters(const Gpu &Card, Replay &Loaded, const CountersRequest &Request) {
  HardwareCounters Result;
  std::optional<Program> Kernel;
  withCupti(Loaded.baseline().TimeUs, [&] {
    Result =
        gpuopt::readCounters({.Card = Card.Handle,
                              .Context = Card.Context,
                              .Operations = Request.Operations,
                              // CUPTI is sure to know a module that is loaded after it started.
                              .Load = [&] { Kernel = Loaded.prepareAfresh({}); },
                              .Restore = [&] { Loaded.approach(*Kernel); },
                              .Run = [&] { run(*Kernel); }});
  });
  return Result;
}

} // namespace gpuopt::replay
