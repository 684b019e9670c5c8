/// Lays an edit out as its file's other code is.
#pragma once

#include "model/Edit.h"

namespace gpuopt::transform {

/// Formats the changes that span lines, by the project's .clang-format or else by the habits of
/// Content. Gives them Content's line endings, and fills in their lines and columns. Changes are
/// all of one file, in order.
std::vector<Replacement> layOut(const std::vector<Replacement> &Changes, std::string_view Content);

} // namespace gpuopt::transform
