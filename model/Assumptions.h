/// What an edit assumes is one text, with "; " between the assumptions.
#pragma once

#include <string>
#include <string_view>

namespace gpuopt {

/// Adds those of More that Into does not state yet.
void addAssumptions(std::string &Into, std::string_view More);

} // namespace gpuopt
