/// Keeps the recorder's doings from the program that it lives in.
#pragma once

#include "support/Undo.h"

#include <cerrno>
#include <csignal>
#include <functional>
#include <string_view>
#include <thread>

namespace gpuopt::record {

/// Runs Action so that neither an exception nor errno gets back to C code. False if it threw.
template <class Function> bool contained(Function &&Action) noexcept {
  const int Saved = errno;
  bool Finished = true;
  try {
    Action();
  } catch (...) {
    Finished = false;
  }
  errno = Saved;
  return Finished;
}

/// While it lives, a write to a closed pipe or past `ulimit -f` fails and raises no signal.
class QuietWrites {
public:
  QuietWrites();
  QuietWrites(const QuietWrites &) = delete;
  QuietWrites &operator=(const QuietWrites &) = delete;
  ~QuietWrites();

private:
  sigset_t Before;
};

/// Threads take the name of the one that starts them. While the result lives, that is the
/// recorder's.
[[nodiscard]] Undo nameAsGuest();

/// Whether a thread lives that is not this one, the recorder's or the driver's.
bool programHasOtherThreads();

/// The thread blocks all signals, so that the program's reach the program's own threads.
std::jthread startThread(std::function<void()> Body);

/// Writes "gpuopt: Message" to standard error, as one line.
void say(std::string_view Message);

} // namespace gpuopt::record
