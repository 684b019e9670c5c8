/// Reads the mangled names of kernels and device variables.
#pragma once

#include <string>
#include <string_view>

namespace gpuopt {

/// Drops what Clang appends to a static name in relocatable device code.
std::string_view withoutFileSuffix(std::string_view Symbol);

/// Demangled in full, so that it is the same whether Clang or nvcc mangled it.
std::string portableName(std::string_view Symbol);

/// Demangled, without return type and parameters.
std::string displayName(std::string_view Symbol);

} // namespace gpuopt
