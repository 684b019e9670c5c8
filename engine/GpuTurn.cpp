#include "engine/GpuTurn.h"

#include "support/Error.h"
#include "support/Installation.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <atomic>

namespace gpuopt {

static std::atomic<double> WaitedSeconds = 0;
/// When the present wait began, since the clock's start. Zero if there is none.
static std::atomic<double> WaitingSince = 0;
/// A turn may be taken within another, which the lock itself would wait for.
static thread_local unsigned Held = 0;

static double now() { return Seconds(std::chrono::steady_clock::now().time_since_epoch()).count(); }

GpuTurn::GpuTurn() {
  const std::optional<std::string> Name = environmentVariable("GPUOPT_GPU_LOCK");
  if (Name && Held == 0) {
    File = open(Name->c_str(), O_RDONLY | O_CREAT | O_CLOEXEC, 0666);
    if (File < 0)
      throw Error("cannot open GPUOPT_GPU_LOCK, " + *Name + ": " +
                  std::generic_category().message(errno));
    const double Start = WaitingSince = now();
    while (flock(File, LOCK_EX) != 0 && errno == EINTR) {
    }
    WaitedSeconds += now() - Start;
    WaitingSince = 0;
  }
  ++Held;
}

GpuTurn::~GpuTurn() {
  --Held;
  if (File >= 0)
    close(File);
}

Seconds GpuTurn::waited() {
  const double Since = WaitingSince;
  return Seconds(WaitedSeconds + (Since > 0 ? now() - Since : 0));
}

} // namespace gpuopt
