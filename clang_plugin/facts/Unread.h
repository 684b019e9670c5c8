/// How a unit says that the scanner could not read all of a kernel.
#pragma once

namespace gpuopt {

/// An attribute of the kernel's function, whose value is the reason.
constexpr const char *UnreadAttribute = "gpuopt-unread";

} // namespace gpuopt
