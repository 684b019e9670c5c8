/// Chooses which launches of one kernel to capture. Which is typical is known only afterwards.
#pragma once

#include "model/Basics.h"

#include <optional>
#include <vector>

namespace gpuopt::record {

/// Why a launch is captured. The budget favours them in this order.
enum class Purpose : uint8_t {
  First,   ///< The kernel has no capsule.
  Larger,  ///< It has only those of far smaller launches. This has the same room as a first.
  Repeat,  ///< It may be more typical than those that have one.
  Variety, ///< It has another shape or other scalars, on which an edit can be checked.
};

class CaptureSchedule {
public:
  /// Counts a selected launch. Claims the first and the 256th; the 4th, 16th, 64th... unless a
  /// capsule has its shape and time; one with four times the threads of any before; and the first
  /// few with a new shape or a NewScalar.
  std::optional<Purpose> claim(const LaunchShape &Shape, uint32_t Correlation,
                               bool NewScalar = false);

  /// The claimed launch could not be captured. After a few of these no more are claimed.
  void failed(uint32_t Correlation);

  /// As `failed`. If the kernel has no capsule, its next launch is claimed, since by then its time
  /// is known and colder kernels may make way.
  void lackedRoom(uint32_t Correlation);

  /// The claimed launch did not count, so the next takes its place. False if it was not claimed.
  bool postpone(uint32_t Correlation);

  /// All its capsules have been deleted.
  void displaced() { Shots.clear(); }

  void timed(const LaunchShape &Shape, uint32_t Correlation, uint64_t Ns);

private:
  struct Shot {
    LaunchShape Shape;
    uint32_t Correlation = 0;
    Purpose Why = Purpose::First;
    std::optional<uint64_t> OwnNs;
    std::optional<uint64_t> LatestNs; ///< Of any launch with this shape.

    bool isStillTypical() const;
  };

  bool dwarfsAllShots(const LaunchShape &Shape) const;
  bool mayBeTypical(const LaunchShape &Shape);
  bool addsVariety(const LaunchShape &Shape, bool NewScalar);
  bool drop(uint32_t Correlation);

  std::vector<Shot> Shots;
  uint64_t Seen = 0;
  uint64_t NextLook = 1;
  double MostThreads = 0;
  unsigned Failures = 0;
  unsigned ShapesLeft = 3, ScalarsLeft = 2; ///< That are captured for variety alone.
  bool Owed = false;
};

} // namespace gpuopt::record
