/// Says of each kernel, and of the program, what the analysis came to and what to do next.
#pragma once

#include "report/Ranking.h"

namespace gpuopt {

/// Sets Verdict and VerdictText of each kernel of a run or an estimate, and the program's Speedup
/// and AnalysedShare. It reads only the document, so a stored one gets them too.
void addVerdicts(Analysis &Results);

/// "2.00x to gain", "at its roof", "room left" or "not analysed". Empty for a static analysis.
std::string briefVerdict(const KernelReport &Kernel);

/// The gain of the listed fixes, and how much was analysed. It has no final full stop.
std::string headline(const Analysis &Results, const Ranking &Findings);

/// The indices of the hottest few kernels that take a notable share and have no fix.
std::vector<size_t> hotKernelsWithoutFix(const Analysis &Results, size_t Most);

} // namespace gpuopt
