/// Hashes and splits text.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace gpuopt {

/// Sixteen hexadecimal digits that identify Bytes, the same on every machine.
std::string hashOf(std::string_view Bytes);

bool isUtf8(std::string_view Text);

/// The lines of Text that are not empty, without their endings.
std::vector<std::string_view> linesOf(std::string_view Text);

} // namespace gpuopt
