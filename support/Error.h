/// The one exception that the product throws on purpose.
#pragma once

#include <stdexcept>

namespace gpuopt {

/// A failure whose message is fit to show: it names the cause and, if there is one, the remedy.
struct Error : std::runtime_error {
  using std::runtime_error::runtime_error;
};

} // namespace gpuopt
