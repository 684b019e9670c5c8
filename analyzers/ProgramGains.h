/// Turns the gains of kernels into those of the program.
#pragma once

#include "model/Analysis.h"

namespace gpuopt {

/// An edit that gains the whole program less than this is not worth a review.
constexpr double LeastProgramGain = 1.01;

/// Sets each kernel's Share and each fix's ProgramSpeedup. A fix is taken to gain alike in all of a
/// kernel's launches. One that gains the listed kernels too little, in all that have it, is no
/// longer worthwhile.
void weighGains(Analysis &Results);

} // namespace gpuopt
