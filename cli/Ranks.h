/// Lets the ranks of a job that share a run folder end together, so that one can report for all.
#pragma once

#include "model/Cluster.h"
#include "support/Files.h"

#include <chrono>

namespace gpuopt {

/// Says that this rank's program has ended, whether or not it used a GPU.
void announceEnd(const Path &Run, const ClusterTask &Task);

/// Waits until all ranks have announced their end. False if some have not after Patience.
bool awaitOtherRanks(const Path &Run, const ClusterTask &Task, std::chrono::seconds Patience);

} // namespace gpuopt
