/// Finds the lines in which two texts differ.
#pragma once

#include <span>
#include <string_view>
#include <vector>

namespace gpuopt {

/// With their endings, so that they add up to Text.
std::vector<std::string_view> splitLines(std::string_view Text);

/// The old lines from OldFirst up to OldEnd become the new ones from NewFirst up to NewEnd.
struct LineChange {
  size_t OldFirst = 0, OldEnd = 0;
  size_t NewFirst = 0, NewEnd = 0;

  bool operator==(const LineChange &) const = default;
};

/// In order, and as few lines as can be.
std::vector<LineChange> changesBetween(std::span<const std::string_view> Old,
                                       std::span<const std::string_view> New);

} // namespace gpuopt
