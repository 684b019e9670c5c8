/// Keeps the time that the recorder takes out of the program's own.
#pragma once

#include "runtime/cuda/Cupti.h"
#include "runtime/record/Guest.h"
#include "runtime/record/ProcessFolder.h"

#include <cupti_activity.h>

namespace gpuopt::record {

/// Logs its own lifetime as time that the program was held up for.
class Pause {
public:
  explicit Pause(ProcessFolder &Folder) : Folder(Folder), StartNs(now()) {}
  Pause(const Pause &) = delete;
  Pause &operator=(const Pause &) = delete;
  ~Pause() {
    contained([&] { Folder.log(layout::PauseEntry{StartNs, now()}); });
  }

private:
  static uint64_t now() {
    uint64_t Ns = 0;
    GPUOPT_CUPTI(cuptiGetTimestamp)(&Ns);
    return Ns;
  }

  ProcessFolder &Folder;
  uint64_t StartNs;
};

} // namespace gpuopt::record
