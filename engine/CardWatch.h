/// Samples a card while kernels are being timed on it, to learn what may have spoiled the times.
#pragma once

#include "model/Power.h"

#include <condition_variable>
#include <mutex>
#include <thread>

namespace gpuopt {

/// NVML is called on a thread of its own, so that it adds nothing to an analysis's time.
class CardWatch {
public:
  explicit CardWatch(const std::string &Uuid);

  void setTiming(bool Now);
  /// The notes for all that was timed since the last call.
  std::vector<Note> takeDisturbances();

private:
  void watch(const std::stop_token &Stop, const std::string &Uuid);

  std::mutex Lock;
  std::condition_variable_any Changed;
  bool Timing = false;
  std::vector<PowerSample> Samples;
  std::jthread Watcher; ///< Last, so that it starts after the others and ends before them.
};

} // namespace gpuopt
