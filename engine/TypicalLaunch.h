/// Chooses which of a kernel's captured launches stands for it.
#pragma once

#include "model/Recording.h"

namespace gpuopt {

/// Both point into the record.
struct TypicalLaunch {
  const StoredCapsule *Captured = nullptr; ///< Null if none was captured.
  const ShapeTimes *Shape = nullptr;       ///< Null if no such launch was timed.
};

/// Of the costliest shape that has a capsule, the launch that is nearest to where its time goes.
TypicalLaunch typicalLaunchOf(const KernelRecord &Record);

/// The first capsule with Late's launch, arguments and about its time. Null if that is Late.
const StoredCapsule *earlierAlike(const KernelRecord &Record, const StoredCapsule &Late);

/// Whether two times of one kernel differ by more than caches, clocks and a launch explain.
bool isFarFrom(double OneUs, double OtherUs);

} // namespace gpuopt
