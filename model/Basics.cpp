#include "model/Basics.h"

#include <fmt/core.h>

namespace gpuopt {

std::string toString(const Dim3 &Size) {
  if (Size[2] != 1)
    return fmt::format("{}x{}x{}", Size[0], Size[1], Size[2]);
  return Size[1] != 1 ? fmt::format("{}x{}", Size[0], Size[1]) : std::to_string(Size[0]);
}

} // namespace gpuopt
