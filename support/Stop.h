/// Lets one thread call off the child processes that another waits for.
#pragma once

#include <future>
#include <stop_token>
#include <utility>

namespace gpuopt {

/// While it lives, each Subprocess that this thread waits for throws Error soon after a stop is
/// requested.
class StopScope {
public:
  explicit StopScope(std::stop_token Token) : Outer(std::exchange(Current, std::move(Token))) {}
  StopScope(const StopScope &) = delete;
  StopScope &operator=(const StopScope &) = delete;
  ~StopScope() { Current = Outer; }

  /// To hand on to a thread that works for this one.
  static const std::stop_token &token() { return Current; }

private:
  static inline thread_local std::stop_token Current;
  std::stop_token Outer;
};

/// As std::async on a thread of its own, which stops when the caller is told to.
template <class Work> auto inBackground(Work Job) {
  return std::async(std::launch::async,
                    [Token = StopScope::token(), Job = std::move(Job)]() mutable {
                      const StopScope Scope(Token);
                      return Job();
                    });
}

} // namespace gpuopt
