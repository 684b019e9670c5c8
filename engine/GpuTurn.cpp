#include "engine/GpuTurn.h"

#include "support/Error.h"
#include "support/Installation.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <atomic>

namespace gpuopt {

static std::atomic<double> WaitedSeconds = 0;
/// A turn may be taken within another, which the lock itself would wait for.
static thread_local unsigned Held = 0;

GpuTurn::GpuTurn() {
  const std::optional<std::string> Name = environmentVariable("GPUOPT_GPU_LOCK");
  if (Name && Held == 0) {
    File = open(Name->c_str(), O_RDONLY | O_CREAT | O_CLOEXEC, 0666);
    if (File < 0)
      throw Error("cannot open GPUOPT_GPU_LOCK, " + *Name + ": " +
                  std::generic_category().message(errno));
    const auto Start = std::chrono::steady_clock::now();
    while (flock(File, LOCK_EX) != 0 && errno == EINTR) {
    }
    WaitedSeconds += Seconds(std::chrono::steady_clock::now() - Start).count();
  }
  ++Held;
}

GpuTurn::~GpuTurn() {
  --Held;
  if (File >= 0)
    close(File);
}

Seconds GpuTurn::waited() { return Seconds(WaitedSeconds); }

} // namespace gpuopt
