/// A gain, with its interval and where it came from.
#pragma once

#include "model/Check.h"

namespace gpuopt {

struct Speedup {
  double Value = 1;
  double Low = 1;
  double High = 1;
  Basis From = Basis::Timed;
  std::optional<Outputs> Agreement;
  std::optional<double> MaxError;
  std::string Assumes;  ///< What one input cannot prove.
  std::string Compiler; ///< "nvcc" or "clang": what compiled the edit. Empty for a twin.

  void fields(auto &F) {
    F("value", Value)("low", Low)("high", High)("basis", From)("outputs", Agreement);
    F("max_error", MaxError)("assumes", Assumes)("compiler", Compiler);
  }
};

} // namespace gpuopt
