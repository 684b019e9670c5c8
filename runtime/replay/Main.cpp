// gpuopt-replay [UUID] answers one request of model/Replay.h on each line of its input.
// gpuopt-replay UUID REQUEST answers that one, and ends in good order, as a sanitizer needs.
#include "runtime/replay/Worker.h"
#include "support/Installation.h"
#include "support/Json.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <iostream>

using namespace gpuopt;

/// Ends the process if the answer says so. It does not wait for the driver, which may be stuck.
static void send(int Stream, const ReplayAnswer &Answer) {
  const std::string Line = toJson(Answer) + "\n";
  for (std::string_view Rest = Line; !Rest.empty();) {
    const ssize_t Put = write(Stream, Rest.data(), Rest.size());
    if (Put < 0 && errno != EINTR)
      _exit(2);
    Rest.remove_prefix(std::max<ssize_t>(Put, 0));
  }
  if (Answer.Exiting)
    _exit(1);
}

/// Returns the real standard output, and leaves one that discards what replayed kernels print.
static int takeStandardOutput() {
  const int Stream = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
  const int Null = open("/dev/null", O_WRONLY | O_CLOEXEC);
  dup2(Null >= 0 ? Null : STDERR_FILENO, STDOUT_FILENO);
  return Stream;
}

int main(int Count, char **Words) {
  if (Count > 3 || (Count > 1 && Words[1][0] == '-')) {
    std::cerr
        << "usage: gpuopt-replay [GPU-UUID [REQUEST]]\ngpuopt starts this program by itself.\n";
    return 2;
  }
  // A parent that died before this call has closed our input, which ends us too.
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  // The first would record the worker, and the second would stop launches from being queued.
  // A sanitizer that has started the worker comes in through the same variable, and stays.
  if (environmentVariable("CUDA_INJECTION64_PATH").value_or("").find("sanitizer") ==
      std::string::npos)
    unsetenv("CUDA_INJECTION64_PATH");
  unsetenv("CUDA_LAUNCH_BLOCKING");
  const int Answers = takeStandardOutput();
  replay::startWatchdog(
      [Answers](const Note &Reason) { send(Answers, {.Failure = Reason, .Exiting = true}); });
  replay::Worker Server(Count > 1 ? Words[1] : "");
  if (Count == 3) {
    ReplayAnswer Answer = Server.answer(Words[2]);
    Answer.Exiting = false;
    send(Answers, Answer);
    return 0;
  }
  for (std::string Line; std::getline(std::cin, Line);)
    send(Answers, Server.answer(Line));
  _exit(0); // The system frees the GPU faster than the driver's own clean-up does.
}
