/// Short names that tell a report's kernels apart.
#pragma once

#include "model/Analysis.h"

namespace gpuopt {

/// One for each kernel, of about MaxBytes at most. A long name of a template's instance keeps only
/// the arguments in which the instances differ. Names that are still equal are numbered.
std::vector<std::string> distinctNames(const Analysis &Results, size_t MaxBytes = 60);

} // namespace gpuopt
