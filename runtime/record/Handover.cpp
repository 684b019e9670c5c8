#include "runtime/record/Handover.h"

#include "runtime/record/Guest.h"
#include "runtime/record/Injection.h"
#include "support/Installation.h"
#include "support/Subprocess.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>

namespace gpuopt::record {

/// Returns errno, or 0.
static int spawn(const std::vector<std::string> &Command, pid_t &Child) {
  const std::vector<char *> Arguments = pointersTo(Command);
  const std::vector<char *> Environment = environmentWithoutInjection();

  posix_spawn_file_actions_t Actions;
  posix_spawn_file_actions_init(&Actions);
  posix_spawn_file_actions_addopen(&Actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_adddup2(&Actions, STDERR_FILENO, STDOUT_FILENO);
  // The child collects children of its own, whatever this program does about signals.
  sigset_t Signals;
  posix_spawnattr_t Attributes;
  posix_spawnattr_init(&Attributes);
  sigemptyset(&Signals);
  posix_spawnattr_setsigmask(&Attributes, &Signals);
  sigaddset(&Signals, SIGCHLD);
  posix_spawnattr_setsigdefault(&Attributes, &Signals);
  posix_spawnattr_setflags(&Attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
  const int Code = posix_spawn(&Child, Arguments.front(), &Actions, &Attributes, Arguments.data(),
                               Environment.data());
  posix_spawnattr_destroy(&Attributes);
  posix_spawn_file_actions_destroy(&Actions);
  return Code;
}

/// Returns what went wrong, unless the command has said that itself.
static std::optional<std::string> analyse(std::vector<std::string> Command) {
  // The program's output comes first, and is safe if the user interrupts the analysis.
  std::fflush(stdout);
  Command.emplace_back("--summary");
  pid_t Child = -1;
  if (const int Code = spawn(Command, Child))
    return fmt::format("the analysis cannot start ({})", std::generic_category().message(Code));
  int Status = 0;
  while (waitpid(Child, &Status, 0) < 0 && errno == EINTR) {
  }
  if (WIFSIGNALED(Status))
    return fmt::format("signal {} ended the analysis", WTERMSIG(Status));
  return std::nullopt;
}

void handOver(const Settings &Asked, const std::string &Session, bool GpuIsExclusive) {
  if (Asked.RecordOnly || !Asked.isFirstRank())
    return;
  const std::vector<std::string> Command{commandPath(), "report", Asked.RunFolder, "--session",
                                         Session};
  const std::optional<std::string> Obstacle = Asked.Task       ? "other ranks may still be running"
                                              : GpuIsExclusive ? "the GPU is in exclusive mode"
                                                               : analyse(Command);
  if (!Obstacle)
    return;
  std::string Line = fmt::format("recorded, but {}. To get the report, run:", *Obstacle);
  for (const std::string &Word : Command)
    Line += " " + shellWord(Word);
  say(Line);
}

} // namespace gpuopt::record
