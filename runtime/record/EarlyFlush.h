/// Writes the timeline when the program has waited for the GPU, since it may be about to end
/// without exit handlers, as by _exit or a signal.
#pragma once

#include "runtime/record/ProcessFolder.h"

#include <cupti_callbacks.h>

#include <atomic>
#include <chrono>

namespace gpuopt::record {

class EarlyFlush {
public:
  /// The driver calls that wait for the GPU. An older CUPTI does not know all of them.
  static std::span<const CUpti_CallbackId> waitingCallbacks();

  void launched() { HasNews.store(true, std::memory_order_relaxed); }

  /// After one of waitingCallbacks has succeeded. Does nothing while it has had its share of time.
  void waited(ProcessFolder &Folder);

private:
  using Clock = std::chrono::steady_clock;

  const Clock::time_point Start = Clock::now();
  std::atomic<Clock::rep> SpentTicks = 0;
  std::atomic<bool> HasNews = false;
};

} // namespace gpuopt::record
