/// What Starlight's options 1 to 4 ask for, as typed or as read from a batch file.
#pragma once

#include "model/Device.h"
#include "support/Files.h"

#include <vector>

namespace gpuopt::compat {

struct Answers {
  std::string CeilingsFile; ///< Empty for none.
  std::string Kernel;
  std::string Program;
  std::string Flags;
};

/// Reads either dialect. Throws Error, naming the line or the key that is missing.
Answers readBatch(const Path &File);

/// Empty unless Answer is yes or no.
std::optional<bool> yesOrNo(std::string_view Answer);

/// Reads Starlight's JSON. A ceiling that it does not give is absent. Throws Error.
Ceilings readCeilings(const Path &File);

struct Job {
  std::string Kernel;
  std::vector<std::string> Command; ///< It starts with the path of a program that exists.
  std::optional<Ceilings> Given;
};

/// Throws Error for whatever can be known to be wrong before the program runs.
Job jobFor(const Answers &Said);

/// The text without blanks round it, and without the quotes that a path with spaces may have.
std::string bare(std::string_view Text);

} // namespace gpuopt::compat
