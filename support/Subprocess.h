/// Starts child programs, never through a shell.
#pragma once

#include <sys/types.h>

#include <chrono>
#include <optional>
#include <string>
#include <vector>

namespace gpuopt {

using Seconds = std::chrono::duration<double>;

/// As exec and posix_spawn take them, with a null at the end. They point into Words.
std::vector<char *> pointersTo(const std::vector<std::string> &Words);

/// As one word of a POSIX shell, for a command that the user is shown.
std::string shellWord(std::string_view Text);

/// A child whose standard input, output and error are ours to use. It is killed with this object.
class Subprocess {
public:
  /// Throws Error if the program cannot be started.
  explicit Subprocess(const std::vector<std::string> &Command);
  Subprocess(const Subprocess &) = delete;
  Subprocess &operator=(const Subprocess &) = delete;
  ~Subprocess();

  /// Sends one line and returns the line that answers it.
  /// Throws Error, saying how the child ended, if it dies or takes longer than Limit.
  std::string ask(const std::string &Line, Seconds Limit);

  /// Waits for the child's end and returns its output. Throws as `ask` does, or if it failed.
  std::string finish(Seconds Limit);

  /// What the child has written to standard error so far.
  const std::string &diagnostics() const { return Diagnostics; }

private:
  using Deadline = std::chrono::time_point<std::chrono::steady_clock, Seconds>;

  /// Takes in what the child writes next, or waits for its socket's Awaited events of poll. Returns
  /// false once it has closed both streams.
  bool receive(Deadline Until, short Awaited);
  /// Collects the ended child, and describes its end unless that was a success.
  std::optional<std::string> reap();

  std::string Name;
  pid_t Child = -1;
  int DataSocket = -1;
  int DiagnosticPipe = -1;
  std::string Output;
  std::string Diagnostics;
};

} // namespace gpuopt
