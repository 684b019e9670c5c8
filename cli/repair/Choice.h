/// Which of a report's edits `gpuopt fix` makes.
#pragma once

#include "model/Analysis.h"

#include <functional>

namespace gpuopt {

/// One edit, or a fix that has none.
struct Offer {
  Location Where;
  std::vector<std::string> Advice; ///< Of each of its steps.
  std::optional<Speedup> Gain;
  std::optional<SourceEdit> Edit;
  std::string Transform;
  std::string Refusal; ///< Why it is left, or empty.
};

/// For each kernel at most one edit to make, whose whole text was timed, and the worthwhile fixes
/// that are left. After `tune`, these are its winners. Only offers that IsWanted takes are given.
std::vector<Offer> timedChoice(const Analysis &Report, bool Unsafe,
                               const std::function<bool(const Offer &)> &IsWanted);

/// The first edit that may be made without a run, or else the advised fix with the reason.
Offer untimedChoice(const Finding &Found, bool Unsafe);

} // namespace gpuopt
