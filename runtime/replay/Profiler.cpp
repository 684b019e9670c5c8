#include "runtime/replay/Profiler.h"

#include "runtime/replay/CounterAccess.h"

namespace gpuopt::replay {

void withCupti(double KernelUs, const std::function<void()> &Work) {
  const Deadline Bound(Seconds(60 + (1000 * KernelUs / 1e6)),
                       {"no-counters", "CUPTI did not finish reading the hardware counters"});
  try {
    requireFittingDriver();
    Work();
  } catch (const Failure &) {
    throw;
  } catch (const DriverError &) {
    throw;
  } catch (const CuptiError &Cause) {
    throw counterFailure(Cause.Result == CUPTI_ERROR_INSUFFICIENT_PRIVILEGES ||
                             Cause.Result == CUPTI_ERROR_VIRTUALIZED_DEVICE_INSUFFICIENT_PRIVILEGES,
                         Cause.what(), systemKindAt("/"));
  } catch (const Error &Missing) {
    throw Failure("no-counters", Missing.what());
  }
}

} // namespace gpuopt::replay
