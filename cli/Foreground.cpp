#include "cli/Foreground.h"

#include "support/Error.h"
#include "support/Subprocess.h"

#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

namespace gpuopt {

static volatile std::sig_atomic_t RunningProgram = 0;

int runInForeground(const std::vector<std::string> &Command, const Variables &Extra,
                    OutputTo Stream) {
  std::vector<std::string> Environment;
  for (char **Entry = environ; *Entry; ++Entry)
    if (const std::string_view Text = *Entry;
        !Extra.contains(std::string(Text.substr(0, Text.find('=')))))
      Environment.emplace_back(Text);
  for (const auto &[Name, Value] : Extra)
    Environment.push_back(Name + "=" + Value);
  // An ignored SIGCHLD is inherited from our parent, and would leave waitpid without a status.
  std::signal(SIGCHLD, SIG_DFL);
  pid_t Child = 0;
  posix_spawn_file_actions_t Actions;
  posix_spawn_file_actions_init(&Actions);
  if (Stream == OutputTo::StandardError)
    posix_spawn_file_actions_adddup2(&Actions, STDERR_FILENO, STDOUT_FILENO);
  const int Code = posix_spawnp(&Child, Command[0].c_str(), &Actions, nullptr,
                                pointersTo(Command).data(), pointersTo(Environment).data());
  posix_spawn_file_actions_destroy(&Actions);
  if (Code != 0)
    throw Error("cannot start " + Command[0] + ": " + std::generic_category().message(Code));

  // The terminal sends Ctrl-C to the program itself, and we stay to report on it. A batch system's
  // signals are passed on.
  RunningProgram = Child;
  std::map<int, void (*)(int)> Before{{SIGINT, std::signal(SIGINT, SIG_IGN)},
                                      {SIGQUIT, std::signal(SIGQUIT, SIG_IGN)}};
  for (const int Signal : {SIGTERM, SIGHUP, SIGUSR1, SIGUSR2})
    Before[Signal] = std::signal(Signal, [](int Received) { kill(RunningProgram, Received); });
  int Status = 0;
  while (waitpid(Child, &Status, 0) < 0 && errno == EINTR) {
  }
  for (const auto &[Signal, Handler] : Before)
    std::signal(Signal, Handler);
  // A step of ours that the user has stopped did not fail by its own fault.
  if (Stream == OutputTo::StandardError && WIFSIGNALED(Status) &&
      (WTERMSIG(Status) == SIGINT || WTERMSIG(Status) == SIGTERM))
    std::raise(WTERMSIG(Status));
  // Writing to a closed pipe must not kill us, or the program's status is lost. An empty handler
  // does that, where SIG_IGN would be inherited by the commands that we start later.
  if (std::signal(SIGPIPE, [](int) {}) == SIG_IGN)
    std::signal(SIGPIPE, SIG_IGN);
  return WIFSIGNALED(Status) ? 128 + WTERMSIG(Status) : WEXITSTATUS(Status);
}

} // namespace gpuopt
