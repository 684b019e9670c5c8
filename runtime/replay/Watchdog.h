/// Bounds waits from another thread, since a call that is stuck in the driver cannot be
/// interrupted.
#pragma once

#include "model/Basics.h"
#include "support/Subprocess.h"

#include <functional>

namespace gpuopt::replay {

/// OnExpiry must end the process. No Deadline can end while it runs.
void startWatchdog(std::function<void(const Note &)> OnExpiry);

/// Expires with Reason if it lives longer than Limit.
class Deadline {
public:
  Deadline(Seconds Limit, Note Reason);
  Deadline(const Deadline &) = delete;
  Deadline &operator=(const Deadline &) = delete;
  ~Deadline();
};

inline Seconds since(std::chrono::steady_clock::time_point Start) {
  return std::chrono::steady_clock::now() - Start;
}

} // namespace gpuopt::replay
