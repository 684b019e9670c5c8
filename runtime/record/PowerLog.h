/// Appends the power and clocks of the cards that the program uses to its process folder.
#pragma once

#include "runtime/cuda/Nvml.h"
#include "runtime/record/Guest.h"
#include "runtime/record/OutputFile.h"
#include "support/Json.h"

#include <mutex>
#include <utility>

namespace gpuopt::record {

/// Any thread may call any method. Without NVML, no file is made.
class PowerLog {
public:
  explicit PowerLog(const Path &ProcessFolder) : File(ProcessFolder / PowerFile) {}

  /// Call it once for each card. It never waits for NVML, so a launch may call it.
  void watch(const std::string &Uuid) noexcept {
    contained([&] {
      const std::scoped_lock Held(WantedLock);
      Wanted.push_back(Uuid);
    });
  }

  /// Writes a line for each card. After a failed write it does nothing, so only the last line can
  /// be torn.
  void sample() noexcept {
    const std::scoped_lock Held(SamplingLock);
    Failed = Failed || !contained([&] { append(); });
  }

  /// Takes a last sample, unless the program was too short to be worth starting NVML for.
  void finish() noexcept {
    if (const std::scoped_lock Held(SamplingLock); !Log)
      return;
    sample();
  }

private:
  std::vector<std::string> takeWanted() {
    const std::scoped_lock Held(WantedLock);
    return std::exchange(Wanted, {});
  }

  void append() {
    for (const std::string &Uuid : takeWanted())
      if (std::optional<nvml::Card> Found = nvml::Card::withUuid(Uuid))
        Cards.push_back(std::move(*Found));
    for (const nvml::Card &Card : Cards) {
      if (!Log)
        Log.emplace(File);
      Log->append(toJson(Card.sample(1)) + "\n");
    }
  }

  Path File;
  std::mutex WantedLock;
  std::vector<std::string> Wanted;
  std::mutex SamplingLock;
  std::vector<nvml::Card> Cards;
  std::optional<OutputFile> Log;
  bool Failed = false;
};

} // namespace gpuopt::record
