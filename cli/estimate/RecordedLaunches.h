/// The launches that a recorded run offers to an estimate.
#pragma once

#include "model/Basics.h"
#include "support/Files.h"

#include <map>
#include <vector>

namespace gpuopt {

struct RecordedLaunch {
  LaunchShape Shape;
  std::vector<uint8_t> Arguments; ///< Empty if no capsule is left.
};

/// By the portable name of each kernel, the shape that took the most time, among those with a
/// capsule if any has one. Throws Error if Run holds no recording.
std::map<std::string, RecordedLaunch> launchesIn(const Path &Run);

} // namespace gpuopt
