/// The thresholds that several rules share.
#pragma once

namespace gpuopt {

/// The share of a kernel's instructions from which a fault is reported. Issuing is seldom all that
/// a kernel does, so removing this share gains about 1.1x, and less is hardly worth an edit.
constexpr double HotShare = 0.15;

/// The roofs are timed peaks, of which tuned kernels reach 80% to 95%.
constexpr double AtARoof = 0.8;

/// The widest load or store that every card has, as of a float4.
constexpr unsigned WidestBytes = 16;

} // namespace gpuopt
