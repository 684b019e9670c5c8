#include "runtime/record/CardTurn.h"

#include "runtime/record/Callbacks.h"
#include "runtime/record/EarlyFlush.h"
#include "runtime/record/Guest.h"
#include "runtime/record/Launch.h"
#include "support/Error.h"

#include <fcntl.h>
#include <sys/file.h>

#include <algorithm>

namespace gpuopt::record {

/// A shorter pause is part of a loop of launches, whose caches another process would empty.
static constexpr std::chrono::milliseconds IdleTime(20);

static bool isAmong(std::span<const CUpti_CallbackId> Ids, CUpti_CallbackId Id) {
  return std::ranges::find(Ids, Id) != Ids.end();
}

static bool launches(CUpti_CallbackId Id) {
  return isAmong(launchCallbacks(), Id) || Id == ID(cuGraphLaunch) || Id == ID(cuGraphLaunch_ptsz);
}

CardTurn::CardTurn(const Path &LockFile)
    : File(open(LockFile.c_str(), O_RDONLY | O_CREAT | O_CLOEXEC, 0666)) {
  if (File < 0)
    throw Error("cannot open GPUOPT_GPU_LOCK, " + LockFile.string() + ": " +
                std::generic_category().message(errno));
  startThread([this] {
    for (;; std::this_thread::sleep_for(IdleTime / 2))
      giveUpIfIdle();
  }).detach();
}

std::span<const CUpti_CallbackId> CardTurn::callbacks() {
  static const auto *const Ids = [] {
    auto *All = new std::vector{ID(cuMemcpyHtoD_v2),      ID(cuMemcpyHtoD_v2_ptds),
                                ID(cuMemcpyHtoDAsync_v2), ID(cuMemcpyHtoDAsync_v2_ptsz),
                                ID(cuMemcpyDtoD_v2),      ID(cuMemcpyDtoD_v2_ptds),
                                ID(cuMemsetD8_v2),        ID(cuMemsetD8_v2_ptds)};
    std::ranges::copy(EarlyFlush::waitingCallbacks(), std::back_inserter(*All));
    return All;
  }();
  return *Ids;
}

void CardTurn::onCall(CUpti_CallbackId Id, const CUpti_CallbackData &Site) {
  if (!launches(Id) && !isAmong(callbacks(), Id))
    return;
  const std::scoped_lock Held(Lock);
  if (Site.callbackSite == CUPTI_API_ENTER) {
    while (!IsHeld && flock(File, LOCK_EX) != 0 && errno == EINTR) {
    }
    IsHeld = true;
    ++OpenCalls;
    return;
  }
  OpenCalls -= OpenCalls > 0;
  HasWork = launches(Id) || (HasWork && !isAmong(EarlyFlush::waitingCallbacks(), Id));
  LastCall = Clock::now();
}

void CardTurn::giveUpIfIdle() {
  const std::scoped_lock Held(Lock);
  if (IsHeld && !HasWork && OpenCalls == 0 && Clock::now() - LastCall > IdleTime)
    IsHeld = flock(File, LOCK_UN) != 0;
}

void CardTurn::end() { flock(File, LOCK_UN); }

} // namespace gpuopt::record
