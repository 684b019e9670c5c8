/// Matches a kernel's name against what the user gave to -k.
#pragma once

#include <string>

namespace gpuopt {

/// "scale" and "physics::scale" name "physics::scale<float>". Wanted may also be regex:PATTERN, or
/// empty for any. Throws Error for a bad pattern.
bool isNamed(const std::string &Name, const std::string &Wanted);

} // namespace gpuopt
