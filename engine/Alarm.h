/// Calls off the child processes that the analysis waits for, when its time is up.
#pragma once

#include "engine/Deadline.h"
#include "support/Stop.h"

#include <condition_variable>
#include <thread>

namespace gpuopt {

/// It holds for the thread that makes it, and for the work which that thread starts.
class Alarm {
public:
  explicit Alarm(const Deadline &At)
      : Scope(Rung.get_token()), Watcher([this, At](const std::stop_token &Ended) {
          std::mutex Lock;
          std::unique_lock Held(Lock);
          // A deadline moves while the process waits for its turn on the card.
          while (!Ended.stop_requested() && At.left() > Seconds(0))
            std::condition_variable_any().wait_for(Held, Ended, At.left(), [] { return false; });
          if (!Ended.stop_requested())
            Rung.request_stop();
        }) {}

private:
  std::stop_source Rung;
  StopScope Scope;
  std::jthread Watcher;
};

} // namespace gpuopt
