/// Takes turns on a card that is shared through GPUOPT_GPU_LOCK. The program holds the lock only
/// while it has work on the card, so that others may use the time that it spends on the host.
#pragma once

#include "support/Files.h"

#include <cupti_callbacks.h>

#include <chrono>
#include <mutex>
#include <span>

namespace gpuopt::record {

/// Must never be destroyed.
class CardTurn {
public:
  /// Throws Error if the file cannot be opened.
  explicit CardTurn(const Path &LockFile);

  /// The driver calls that give the card work, or wait for it. An older CUPTI lacks some.
  static std::span<const CUpti_CallbackId> callbacks();

  /// Takes any driver call. Waits for the turn before one that gives the card work.
  void onCall(CUpti_CallbackId Id, const CUpti_CallbackData &Site);
  void end();

private:
  using Clock = std::chrono::steady_clock;

  void giveUpIfIdle();

  int File;
  std::mutex Lock;
  bool IsHeld = false;
  bool HasWork = false; ///< A launch has not been waited for.
  unsigned OpenCalls = 0;
  Clock::time_point LastCall;
};

} // namespace gpuopt::record
