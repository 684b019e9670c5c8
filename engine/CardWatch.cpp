#include "engine/CardWatch.h"

#include "runtime/cuda/Nvml.h"

#include <fmt/core.h>
#include <unistd.h>

#include <utility>

namespace gpuopt {

constexpr std::chrono::milliseconds Period(100);

/// An instrumented program starts its own analysis as it exits, and waits with its context open.
static bool parentHoldsGpu() {
  try {
    return readFile(fmt::format("/proc/{}/maps", getppid())).find("/libcuda.so") !=
           std::string::npos;
  } catch (const Error &) {
    return false;
  }
}

CardWatch::CardWatch(const std::string &Uuid)
    : Watcher([this, Uuid](const std::stop_token &Stop) { watch(Stop, Uuid); }) {}

void CardWatch::watch(const std::stop_token &Stop, const std::string &Uuid) {
  const std::optional<nvml::Card> Card = nvml::Card::withUuid(Uuid);
  const unsigned OwnProcesses = parentHoldsGpu() ? 2 : 1;
  std::unique_lock Held(Lock);
  while (Card && Changed.wait(Held, Stop, [&] { return Timing; }) && !Stop.stop_requested()) {
    Held.unlock();
    PowerSample Now = Card->sample(OwnProcesses);
    Held.lock();
    // Otherwise it may show other work, or belong to a kernel whose notes have been taken.
    if (Timing)
      Samples.push_back(std::move(Now));
    Changed.wait_for(Held, Stop, Period, [] { return false; });
  }
}

void CardWatch::setTiming(bool Now) {
  const std::scoped_lock Held(Lock);
  Timing = Now;
  Changed.notify_all();
}

std::vector<Note> CardWatch::takeDisturbances() {
  const std::scoped_lock Held(Lock);
  return disturbancesIn(std::exchange(Samples, {}), "while this kernel and its fixes were timed");
}

} // namespace gpuopt
