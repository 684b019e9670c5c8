/// One line on standard error that says what is going on. It shows on a terminal only.
#pragma once

#include <string>

namespace gpuopt {

class Progress {
public:
  Progress();
  Progress(const Progress &) = delete;
  Progress &operator=(const Progress &) = delete;
  ~Progress();

  /// Subject stays in front of each step until the next call.
  void begin(std::string Subject) { Prefix = std::move(Subject); }
  /// A line that stays, and that also shows in a log.
  void say(std::string Line) const;
  void step(std::string_view What) const;

private:
  bool Visible;
  std::string Prefix;
};

} // namespace gpuopt
