#include "runtime/record/Guest.h"

#include "support/Files.h"

#include <pthread.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <fstream>
#include <string>

namespace gpuopt::record {

static sigset_t writeSignals() {
  sigset_t Signals;
  sigemptyset(&Signals);
  sigaddset(&Signals, SIGPIPE);
  sigaddset(&Signals, SIGXFSZ);
  return Signals;
}

QuietWrites::QuietWrites() {
  const sigset_t Signals = writeSignals();
  pthread_sigmask(SIG_BLOCK, &Signals, &Before);
}

QuietWrites::~QuietWrites() {
  const sigset_t Signals = writeSignals();
  const timespec NoWait{};
  while (sigtimedwait(&Signals, nullptr, &NoWait) > 0) {
  }
  pthread_sigmask(SIG_SETMASK, &Before, nullptr);
}

constexpr const char *OwnThreadName = "gpuopt-record";

Undo nameAsGuest() {
  std::array<char, 16> Before{};
  prctl(PR_GET_NAME, Before.data());
  prctl(PR_SET_NAME, OwnThreadName);
  return Undo([Before] { prctl(PR_SET_NAME, Before.data()); });
}

bool programHasOtherThreads() {
  // They are listed in the order of their starts.
  std::vector<std::string> Names;
  for (const Path &Task : std::filesystem::directory_iterator("/proc/self/task"))
    if (std::string Name; Task.filename() != std::to_string(gettid()) &&
                          std::getline(std::ifstream(Task / "comm"), Name))
      Names.push_back(Name);
  // With the first context, CUPTI starts one that has the program's name, and the driver this one.
  constexpr std::string_view DriversLast = "cuda-EvtHandlr";
  if (const auto Found = std::ranges::find(Names, DriversLast);
      Found != Names.end() && Found != Names.begin())
    Names.erase(Found - 1);
  return std::ranges::any_of(Names, [&](const std::string &Name) {
    // The driver's first is called such as "cuda00001400006".
    return Name != OwnThreadName && Name != DriversLast && !Name.starts_with("cuda0");
  });
}

std::jthread startThread(std::function<void()> Body) {
  const Undo Named = nameAsGuest();
  struct AllBlocked {
    AllBlocked() {
      sigset_t All;
      sigfillset(&All);
      pthread_sigmask(SIG_SETMASK, &All, &Before);
    }
    ~AllBlocked() { pthread_sigmask(SIG_SETMASK, &Before, nullptr); }
    sigset_t Before;
  } const Inherited;
  return std::jthread(std::move(Body));
}

void say(std::string_view Message) {
  std::string Line = "gpuopt: " + std::string(Message);
  std::ranges::replace(Line, '\n', ' ');
  Line += '\n';
  const QuietWrites Quiet;
  while (write(STDERR_FILENO, Line.data(), Line.size()) < 0 && errno == EINTR) {
  }
}

} // namespace gpuopt::record
