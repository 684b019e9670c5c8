/// Guesses what another launch would gain, from how much of the card it would keep busy.
#pragma once

#include "clang_plugin/transforms/kit/KernelCode.h"

namespace gpuopt::transform {

constexpr unsigned MostThreadsInBlock = 1024;
/// The gain promised for a launch that looks no better than the old one, so that it is still tried.
constexpr double SlightGain = 1.03;

/// True if the kernel already moves all that DRAM can, so that no launch can make it faster.
bool isAtTheRoof(const KernelCode &Kernel);

/// Below one if New leaves more of the card idle than the launch that was seen. Zero if it does not
/// fit at all.
double gainFromResidency(const Observed &Seen, const LaunchShape &New);

} // namespace gpuopt::transform
