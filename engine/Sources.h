/// Makes an analysis readable: quotes the source lines, and shortens paths.
#pragma once

#include "model/Analysis.h"

namespace gpuopt {

/// A path under the working directory becomes relative. A file that is gone has no line to quote.
void quoteSources(Analysis &Results);

} // namespace gpuopt
