/// Chooses which launches of one kernel to capture. Which is typical is known only afterwards.
#pragma once

#include "model/Basics.h"

#include <optional>
#include <vector>

namespace gpuopt::record {

class CaptureSchedule {
public:
  /// Counts a selected launch. True for the first and the 256th; for the 4th, 16th, 64th... unless
  /// a capsule has its shape and time; and for one with four times the threads of any before.
  bool claim(const LaunchShape &Shape, uint32_t Correlation);

  /// The claimed launch could not be captured. After a few of these no more are claimed.
  void failed(uint32_t Correlation);

  /// The claimed launch did not count, so the next takes its place. False if it was not claimed.
  bool postpone(uint32_t Correlation);

  void timed(const LaunchShape &Shape, uint32_t Correlation, uint64_t Ns);

  size_t capsules() const { return Shots.size(); }

private:
  struct Shot {
    LaunchShape Shape;
    uint32_t Correlation = 0;
    std::optional<uint64_t> OwnNs;
    std::optional<uint64_t> LatestNs; ///< Of any launch with this shape.

    bool isStillTypical() const;
  };

  bool drop(uint32_t Correlation);

  std::vector<Shot> Shots;
  uint64_t Seen = 0;
  uint64_t NextLook = 1;
  double MostThreads = 0;
  unsigned Failures = 0;
  bool Owed = false;
};

} // namespace gpuopt::record
