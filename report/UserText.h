/// Makes names, paths and source lines, which may hold any bytes at any length, fit to show.
#pragma once

#include "support/Text.h"

#include <string>
#include <string_view>
#include <vector>

namespace gpuopt {

/// Valid UTF-8 on one line. A control character becomes "<U+001B>" and a stray byte "<FF>", as in
/// Clang's diagnostics, and a tab becomes a space.
std::string printable(std::string_view Text);

/// Text's start and end around "...", in at most MaxBytes and without splitting a character.
std::string abbreviate(std::string_view Text, size_t MaxBytes);

/// Printable and quoted, in a form that no spreadsheet runs. Empty for no text.
std::string csvCell(std::string_view Text);

/// A stray byte counts as one.
size_t characterCount(std::string_view Text);

/// The terminal columns that printable text takes.
size_t displayWidth(std::string_view Printable);

/// A source line, printable and cut to a readable length, in three parts.
struct Excerpt {
  std::string Before;
  std::string Token; ///< The word or character at the column. Empty if the line has no such column.
  std::string After;
};

/// Column counts bytes from 1, as Clang's do.
Excerpt excerptOf(std::string_view Line, unsigned Column);

} // namespace gpuopt
