/// Splits command lines and option files into words, and resolves the paths in them.
#pragma once

#include "support/Files.h"

#include <string>
#include <vector>

namespace gpuopt {

using Words = std::vector<std::string>;

enum class Quoting : uint8_t {
  Shell, ///< POSIX quotes and backslashes, with no expansion.
  Nvcc,  ///< In an options file: an apostrophe is a letter, and no double quote survives.
};

/// Throws Error if a quote is left open.
Words splitWords(std::string_view Text, Quoting Rules);

/// Splits an nvcc list at the commas that are neither in double quotes nor after a backslash.
/// The quotes stay, since they are part of a macro's value.
Words splitList(std::string_view Text);

std::string withoutQuotes(std::string Text);

Path absoluteIn(const Path &Directory, const Path &Name);

/// The content without a byte-order mark. Throws Error unless File is a regular file within the
/// limit, and for UTF-16.
std::string readTextFile(const Path &File, size_t MaxMebibytes);

} // namespace gpuopt
