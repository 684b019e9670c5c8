/// Chooses among the transforms' edits for a finding where nothing can be timed.
#pragma once

#include "clang_plugin/tool/Rewriter.h"
#include "rules/Rules.h"

namespace gpuopt {

/// Gives each finding the edit of the first transform in the table that has one, with that edit's
/// advice, or else the reason for none. If the edit has a risk, a later one without becomes an
/// alternative.
void addUntimedEdits(Rewriter &Sources, const KernelSource &Kernel,
                     std::vector<Diagnosis> &Diagnoses);

} // namespace gpuopt
