#include "engine/Progress.h"

#include "support/Installation.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>

namespace gpuopt {

constexpr const char *ClearLine = "\r\x1b[K";

Progress::Progress()
    : Visible(isatty(STDERR_FILENO) != 0 && environmentVariable("TERM") != "dumb") {}

Progress::~Progress() {
  if (Visible)
    std::fputs(ClearLine, stderr);
}

void Progress::say(std::string Line) const {
  std::ranges::replace_if(Line, [](unsigned char Byte) { return Byte < ' '; }, '?');
  std::fprintf(stderr, "%sgpuopt: %s\n", Visible ? ClearLine : "", Line.c_str());
}

void Progress::step(std::string_view What) const {
  if (!Visible)
    return;
  winsize Size{};
  const size_t Columns =
      ioctl(STDERR_FILENO, TIOCGWINSZ, &Size) == 0 && Size.ws_col > 0 ? Size.ws_col : 80;
  std::string Line = "gpuopt: " + Prefix.substr(0, Columns / 2) + (Prefix.empty() ? "" : ": ");
  Line = (Line += What).substr(0, Columns - 1);
  std::ranges::replace_if(Line, [](unsigned char Byte) { return Byte < ' ' || Byte > '~'; }, '?');
  std::fputs((ClearLine + Line).c_str(), stderr);
}

} // namespace gpuopt
