/// Writing for a terminal and for a shell.
#pragma once

#include "report/Views.h"
#include "support/Files.h"

#include <cstdio>

namespace gpuopt {

/// On for a terminal, unless NO_COLOR is set.
Colour colourFor(std::FILE *Stream);

/// Throws Error if the text could not be written.
void print(std::FILE *Stream, std::string_view Text);

std::vector<std::string> reportFormats();

/// Writes the analysis to Output, or to standard output. Without a Format, Output's extension
/// chooses one. Runs are the folders that it was made from.
void show(const Analysis &Results, std::string Format, const std::optional<Path> &Output,
          const std::vector<Path> &Runs = {});

} // namespace gpuopt
