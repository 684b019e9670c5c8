/// Work that is begun before anyone has asked for it.
#pragma once

#include "support/Error.h"
#include "support/Stop.h"

#include <map>
#include <mutex>
#include <optional>
#include <string>

namespace gpuopt {

/// Any thread may call it. The jobs that nobody claims are called off with it.
template <class Value> class Foreseen {
public:
  ~Foreseen() {
    for (auto &[Key, Each] : Jobs)
      Each.Stop.request_stop();
  }

  template <class Work> void start(const std::string &Key, Work Make) {
    const std::scoped_lock Held(Lock);
    if (const auto [Entry, IsNew] = Jobs.try_emplace(Key); IsNew) {
      const StopScope Scope(Entry->second.Stop.get_token());
      Entry->second.Result = inBackground(std::move(Make));
    }
  }

  /// Waits for Key's job, which stops when the caller is told to. Absent if it was not foreseen,
  /// was claimed before, or threw Error.
  std::optional<Value> claim(const std::string &Key) {
    std::unique_lock Held(Lock);
    auto Entry = Jobs.extract(Key);
    Held.unlock();
    if (!Entry)
      return std::nullopt;
    Job &Claimed = Entry.mapped();
    const std::stop_callback Link(StopScope::token(), [&] { Claimed.Stop.request_stop(); });
    try {
      return Claimed.Result.get();
    } catch (const Error &) {
      return std::nullopt;
    }
  }

private:
  struct Job {
    std::stop_source Stop;
    std::future<Value> Result;
  };
  std::mutex Lock;
  std::map<std::string, Job> Jobs;
};

} // namespace gpuopt
