/// Divides the time from a process's first kernel or copy to its last by what the GPU was doing.
#pragma once

#include "model/RunLayout.h"

namespace gpuopt {

/// The parts do not overlap. Time for which the recorder held the program up is in none.
struct Occupation {
  double KernelUs = 0;
  double PageableCopyUs = 0; ///< While no kernel ran.
  double OtherCopyUs = 0;
  double ShortGapUs = 0; ///< Gaps that launching and waiting for the next piece of work explain.
  double LongGapUs = 0;
  uint64_t ShortGaps = 0;
  /// The part of LongGapUs that recurs between launches of kernels that have run before. The rest
  /// is start-up: loading modules and input, and whatever else happens only once or twice.
  double SteadyGapUs = 0;
  uint64_t SteadyGaps = 0;

  double spanUs() const { return KernelUs + PageableCopyUs + OtherCopyUs + ShortGapUs + LongGapUs; }
  Occupation &operator+=(const Occupation &Other);
};

class OccupationMeter {
public:
  /// Both in any order. Work must have a time.
  void add(const layout::Event &Work);
  void add(const layout::PauseEntry &Pause) { Pauses.push_back(Pause); }

  Occupation finish();

private:
  /// Where they overlap, the earlier kind gets the time.
  enum class Kind : uint8_t { Kernel, PageableCopy, OtherCopy };

  struct Interval {
    uint64_t StartNs;
    uint64_t EndNs;
    Kind Of;
    uint32_t Kernel;
  };

  /// Calls Visit with each gap between the intervals up to that kind. Returns the time in them.
  template <class Visitor> double coveredUs(Kind Last, Visitor Visit) const;

  std::vector<Interval> Busy;
  std::vector<layout::PauseEntry> Pauses;
};

} // namespace gpuopt
