/// A kernel's findings and fixes, as a view of its search.
#pragma once

#include "engine/search/KernelVersions.h"

namespace gpuopt {

/// Fills the report's Findings, best first, and its Combined, BestLaunch and LaunchesTried. Each
/// advised fix is timed afresh. Returns the candidate that each finding advises, or null.
std::vector<const Candidate *> addFindings(const std::vector<Diagnosis> &Diagnoses, Search &Tried,
                                           const Evidence &Measured, const std::string &Source,
                                           KernelReport &Report);

} // namespace gpuopt
