/// Says of each kernel what the analysis came to, and what to do next.
#pragma once

#include "model/Analysis.h"

namespace gpuopt {

/// Sets Verdict and VerdictText of each kernel that ran or was modelled, and the program's
/// AnalysedShare. It reads only the document, so a stored one gets them too.
void addVerdicts(Analysis &Results);

} // namespace gpuopt
