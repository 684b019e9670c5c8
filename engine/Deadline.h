/// The end of a part of the analysis.
#pragma once

#include "engine/GpuTurn.h"
#include "support/Interrupt.h"

namespace gpuopt {

/// Its clock stands still while the process waits for its turn on the card.
class Deadline {
public:
  static Deadline in(Seconds Length) { return Deadline(now() + Length); }

  /// Negative once it has passed.
  Seconds left() const { return At - now(); }
  /// Ctrl-C brings every deadline forward.
  bool hasPassed() const { return wasInterrupted() || left() <= Seconds(0); }
  Deadline plus(Seconds More) const { return Deadline(At + More); }

private:
  explicit Deadline(Seconds At) : At(At) {}
  static Seconds now() {
    return std::chrono::steady_clock::now().time_since_epoch() - GpuTurn::waited();
  }

  Seconds At;
};

} // namespace gpuopt
