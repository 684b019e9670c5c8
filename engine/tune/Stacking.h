/// Joins winners whose edits cannot simply be merged, by taking one's steps again on the other's
/// text. Kernels that are launched with one variable, or call one helper, need that.
#pragma once

#include "engine/tune/Winner.h"

namespace gpuopt {

/// Later's steps on top of Earlier. Throws Error if one is no longer offered there.
Candidate takenAgain(const TunableKernel &Later, const Drafts &Earlier, Builder &Compilers);

/// Gives all of Sharers the one edit that leads to Texts, so that they stay or go together.
void shareEdit(const std::vector<Winner *> &Sharers, const Drafts &Texts);

} // namespace gpuopt
