/// Has CUPTI time every kernel and copy, and turns its records into the timeline's events.
#pragma once

#include "model/RunLayout.h"

namespace gpuopt::record {

struct Activity {
  layout::Event Record;
  uint32_t ContextId = 0;
  std::string_view Symbol;
};

/// Called on any thread, with a buffer's records and the number that CUPTI has dropped.
using ActivitySink = std::function<void(std::vector<Activity> &, uint64_t Dropped)>;

/// Call it once. Tick is then called five times a second, until finishActivity returns. Throws
/// Error if CUPTI refuses. Timing Serially adds nothing to a kernel's blocks, but runs kernels one
/// at a time, which deadlocks a program whose kernels wait for each other.
void startActivity(bool Serially, ActivitySink Sink, std::function<void()> Tick);

/// Delivers the records of the work that has ended.
void flushActivity();

/// While it lives, kernels and copies are not timed. The GPU must be idle when it is made.
class ActivityPause {
public:
  ActivityPause();
  ActivityPause(const ActivityPause &) = delete;
  ActivityPause &operator=(const ActivityPause &) = delete;
  ~ActivityPause();
};

/// Delivers all that is left, without a time for the work that has not ended.
void finishActivity();

} // namespace gpuopt::record
