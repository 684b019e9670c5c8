#include "cli/Terminal.h"

#include "support/Installation.h"

#include <unistd.h>

namespace gpuopt {

Colour colourFor(std::FILE *Stream) {
  return isatty(fileno(Stream)) != 0 && !environmentVariable("NO_COLOR") &&
                 environmentVariable("TERM") != "dumb"
             ? Colour::On
             : Colour::Off;
}

void print(std::FILE *Stream, std::string_view Text) {
  const bool Written =
      std::fwrite(Text.data(), 1, Text.size(), Stream) == Text.size() && std::fflush(Stream) == 0;
  if (!Written && Stream != stderr)
    throw Error("cannot write the output: " + std::generic_category().message(errno));
}

} // namespace gpuopt
