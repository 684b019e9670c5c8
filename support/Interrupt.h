/// What happens on Ctrl-C, SIGTERM and SIGHUP: children end with us, and no scratch files stay.
#pragma once

#include "support/Files.h"

#include <sys/types.h>

#include <functional>

namespace gpuopt {

/// For `main`. From here on each Subprocess has a process group of its own, which such a signal
/// kills before it removes the temporary folders and ends this process.
void cleanUpOnSignals();

/// While one lives, the first such signal only makes `wasInterrupted` true, so that the work can
/// be wrapped up.
class GracefulInterrupt {
public:
  GracefulInterrupt();
  GracefulInterrupt(const GracefulInterrupt &) = delete;
  GracefulInterrupt &operator=(const GracefulInterrupt &) = delete;
  ~GracefulInterrupt();
};
bool wasInterrupted();

/// For Subprocess and TemporaryFolder.
namespace cleanup {
bool isOn();
/// Spawn starts a child and returns its id, or -1. No signal comes between that and its entry.
pid_t addGroup(const std::function<pid_t()> &Spawn);
void forgetGroup(pid_t Group);
void addFolder(const Path &Folder);
void forgetFolder(const Path &Folder);
} // namespace cleanup

} // namespace gpuopt
