/// Reckons what a fault costs in a kernel that has not run. The figures are rough: they rank
/// findings, and set aside those that are a small part of their kernel.
#pragma once

#include "rules/Rules.h"

namespace gpuopt {

/// How much longer a sector takes from DRAM than from L2, by bench/microbench/h200.txt.
constexpr double PriceOfDram = 2.4;
/// As the facts count them: the access, and a product and two sums for its address.
constexpr double InstructionsOfAccess = 4;

/// What one warp's executions of the access ask of the caches.
RemovedCost trafficOf(const KernelView &Kernel, const Access &At);
/// The same, for what they ask beyond the needs of their bytes.
RemovedCost excessOf(const KernelView &Kernel, const std::vector<const Access *> &Accesses);

/// A Doubt if a test on floats inside its loop guards the access, as when a loop seeks a maximum or
/// a bin. Otherwise empty.
std::string doubtOnTurns(const KernelView &Kernel, const Access &At);

/// Gives each finding its LikelyCost from what its fix removes, and a Doubt if that is little.
void weigh(const KernelView &Kernel, std::vector<Diagnosis> &Diagnoses);

} // namespace gpuopt
