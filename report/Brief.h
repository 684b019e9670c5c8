/// Cuts a report down to what someone who edits one kernel needs.
#pragma once

#include "model/Analysis.h"

namespace gpuopt {

/// Name is as -k takes it. Throws Error, listing the kernels, if none has it.
Analysis briefOn(const Analysis &Results, const std::string &Name);

} // namespace gpuopt
