#include "runtime/record/EarlyFlush.h"

#include "runtime/record/Activity.h"
#include "runtime/record/Callbacks.h"
#include "runtime/record/Pause.h"

namespace gpuopt::record {

/// It may take this long, and a thousandth of the program's time.
static constexpr std::chrono::milliseconds Allowance(5);
static constexpr int ShareDivisor = 1000;

/// cuCtxSynchronize_v2, which CUDA 13 calls and CUDA 12's headers lack.
static constexpr CUpti_CallbackId SynchronizeGivenContext = 800;

std::span<const CUpti_CallbackId> EarlyFlush::waitingCallbacks() {
  static constexpr CUpti_CallbackId Ids[] = {ID(cuCtxSynchronize),     SynchronizeGivenContext,
                                             ID(cuStreamSynchronize),  ID(cuStreamSynchronize_ptsz),
                                             ID(cuEventSynchronize),   ID(cuMemcpyDtoH_v2),
                                             ID(cuMemcpyDtoH_v2_ptds), ID(cuMemcpy),
                                             ID(cuMemcpy_ptds)};
  return Ids;
}

void EarlyFlush::waited(ProcessFolder &Folder) {
  const Clock::time_point Now = Clock::now();
  if (Clock::duration(SpentTicks) > Allowance + (Now - Start) / ShareDivisor ||
      !HasNews.exchange(false))
    return;
  {
    const Pause Paused(Folder);
    flushActivity();
  }
  SpentTicks += (Clock::now() - Now).count();
}

} // namespace gpuopt::record
