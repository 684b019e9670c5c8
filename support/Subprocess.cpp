#include "support/Subprocess.h"

#include "support/Error.h"
#include "support/Files.h"
#include "support/Interrupt.h"
#include "support/Stop.h"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstring>
#include <system_error>
#include <utility>

namespace gpuopt {
using Clock = std::chrono::steady_clock;

static void closeOnce(int &Descriptor) {
  if (Descriptor >= 0)
    close(std::exchange(Descriptor, -1));
}

std::string shellWord(std::string_view Text) {
  const auto IsPlain = [](unsigned char Letter) {
    return std::isalnum(Letter) != 0 ||
           std::string_view("/._-+:@").find(Letter) != std::string_view::npos;
  };
  if (!Text.empty() && std::ranges::all_of(Text, IsPlain))
    return std::string(Text);
  std::string Quoted = "'";
  for (const char Letter : Text)
    Quoted += Letter == '\'' ? std::string("'\\''") : std::string(1, Letter);
  return Quoted + "'";
}

std::vector<char *> pointersTo(const std::vector<std::string> &Words) {
  std::vector<char *> Pointers;
  for (const std::string &Word : Words)
    Pointers.push_back(const_cast<char *>(Word.c_str()));
  Pointers.push_back(nullptr);
  return Pointers;
}

Subprocess::Subprocess(const std::vector<std::string> &Command)
    : Name(Path(Command.at(0)).filename()) {
  // A socket, not a pipe, so that writing to a dead child raises no SIGPIPE.
  std::array<int, 2> Data{-1, -1};
  std::array<int, 2> Errors{-1, -1};
  int Code = 0;
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, Data.data()) != 0 ||
      pipe2(Errors.data(), O_CLOEXEC) != 0) {
    Code = errno;
  } else {
    posix_spawn_file_actions_t Actions;
    posix_spawn_file_actions_init(&Actions);
    posix_spawn_file_actions_adddup2(&Actions, Data[1], STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&Actions, Data[1], STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&Actions, Errors[1], STDERR_FILENO);
    // In a group of its own, the programs that it starts can be killed with it.
    posix_spawnattr_t Attributes;
    posix_spawnattr_init(&Attributes);
    if (cleanup::isOn())
      posix_spawnattr_setflags(&Attributes, POSIX_SPAWN_SETPGROUP);
    cleanup::addGroup([&] {
      Code = posix_spawnp(&Child, Command[0].c_str(), &Actions, &Attributes,
                          pointersTo(Command).data(), environ);
      return Code == 0 ? Child : -1;
    });
    posix_spawnattr_destroy(&Attributes);
    posix_spawn_file_actions_destroy(&Actions);
  }
  closeOnce(Data[1]);
  closeOnce(Errors[1]);
  DataSocket = Data[0];
  DiagnosticPipe = Errors[0];
  if (Code != 0) {
    closeOnce(DataSocket);
    closeOnce(DiagnosticPipe);
    throw Error("cannot start " + Command[0] + ": " + std::generic_category().message(Code));
  }
}

Subprocess::~Subprocess() {
  closeOnce(DataSocket);
  closeOnce(DiagnosticPipe);
  if (Child > 0) {
    kill(cleanup::isOn() ? -Child : Child, SIGKILL);
    cleanup::forgetGroup(Child);
    while (waitpid(Child, nullptr, 0) < 0 && errno == EINTR) {
    }
  }
}

bool Subprocess::receive(Deadline Until, short Awaited) {
  if (DataSocket < 0 && DiagnosticPipe < 0)
    return false;
  std::array<pollfd, 2> Streams{{{DataSocket, Awaited, 0}, {DiagnosticPipe, POLLIN, 0}}};
  const double LeftMs = 1000 * Seconds(Until - Clock::now()).count();
  if (LeftMs <= 0)
    throw Error(Name + " did not finish in time");
  if (StopScope::token().stop_requested())
    throw Error(Name + " was called off");
  // poll cannot wait for a stop token, so it wakes often where one may be triggered.
  const double PatienceMs = StopScope::token().stop_possible() ? 20 : 1e6;
  if (poll(Streams.data(), Streams.size(), static_cast<int>(std::min(LeftMs + 1, PatienceMs))) <= 0)
    return true;
  auto Drain = [](const pollfd &Stream, int &Descriptor, std::string &Into) {
    if ((Stream.revents & ~POLLOUT) == 0)
      return;
    std::array<char, 65536> Buffer;
    const ssize_t Got = read(Descriptor, Buffer.data(), Buffer.size());
    if (Got > 0)
      Into.append(Buffer.data(), Got);
    else if (Got == 0 || errno != EINTR)
      closeOnce(Descriptor);
  };
  Drain(Streams[0], DataSocket, Output);
  Drain(Streams[1], DiagnosticPipe, Diagnostics);
  return true;
}

std::optional<std::string> Subprocess::reap() {
  int Status = 0;
  cleanup::forgetGroup(Child);
  while (Child > 0 && waitpid(Child, &Status, 0) < 0 && errno == EINTR) {
  }
  Child = -1;
  if (WIFSIGNALED(Status))
    return Name + " crashed (" + strsignal(WTERMSIG(Status)) + ")";
  if (WEXITSTATUS(Status) == 0)
    return std::nullopt;
  const std::string Cause = Diagnostics.substr(0, Diagnostics.find_last_not_of('\n') + 1);
  return Cause.empty() ? Name + " failed with status " + std::to_string(WEXITSTATUS(Status))
                       : Cause.substr(0, 2000);
}

std::string Subprocess::ask(const std::string &Line, Seconds Limit) {
  const Deadline Until = Clock::now() + Limit;
  const std::string Message = Line + "\n";
  for (std::string_view Rest = Message; !Rest.empty();) {
    const ssize_t Put = send(DataSocket, Rest.data(), Rest.size(), MSG_NOSIGNAL | MSG_DONTWAIT);
    if (Put < 0 && (errno != EAGAIN || !receive(Until, POLLIN | POLLOUT)))
      break;
    Rest.remove_prefix(std::max<ssize_t>(Put, 0));
  }
  size_t End = 0;
  for (size_t Searched = 0; (End = Output.find('\n', Searched)) == std::string::npos;) {
    Searched = Output.size();
    if (!receive(Until, POLLIN))
      throw Error(reap().value_or(Name + " ended without an answer"));
  }
  std::string Answer = Output.substr(0, End);
  Output.erase(0, End + 1);
  return Answer;
}

std::string Subprocess::finish(Seconds Limit) {
  const Deadline Until = Clock::now() + Limit;
  shutdown(DataSocket, SHUT_WR);
  while (receive(Until, POLLIN)) {
  }
  if (const std::optional<std::string> Failure = reap())
    throw Error(*Failure);
  return std::move(Output);
}

} // namespace gpuopt
