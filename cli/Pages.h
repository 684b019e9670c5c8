/// The pages of docs/rules and docs/transforms, which are built into the program.
#pragma once

#include <optional>
#include <string>

namespace gpuopt {

/// As Markdown, from its heading on.
std::optional<std::string_view> pageOf(const std::string &Name);

} // namespace gpuopt
