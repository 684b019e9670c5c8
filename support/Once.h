/// Remembers results that are costly to make, for any number of threads.
#pragma once

#include "support/Stop.h"

#include <functional>
#include <map>
#include <mutex>
#include <string>

namespace gpuopt {

template <class Value> class Once {
public:
  /// Runs Make once for each Key, unless it was called off. What it throws is remembered too.
  Value operator()(const std::string &Key, const std::function<Value()> &Make) {
    std::promise<Value> Result;
    std::unique_lock Held(Lock);
    const auto [Entry, IsNew] = Made.try_emplace(Key, Result.get_future());
    const std::shared_future<Value> Known = Entry->second;
    Held.unlock();
    if (!IsNew)
      return Known.get();
    try {
      Result.set_value(Make());
    } catch (...) {
      Result.set_exception(std::current_exception());
      Held.lock();
      if (StopScope::token().stop_requested())
        Made.erase(Key);
    }
    return Known.get();
  }

  /// True also while it is being made.
  bool has(const std::string &Key) {
    const std::scoped_lock Held(Lock);
    return Made.contains(Key);
  }

private:
  std::mutex Lock;
  std::map<std::string, std::shared_future<Value>> Made;
};

} // namespace gpuopt
