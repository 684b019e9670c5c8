/// Decides how to time a kernel, and when to stop.
#pragma once

#include "support/Subprocess.h"

#include <optional>
#include <vector>

namespace gpuopt::replay {

/// What goes into one sample. Each sample starts from the captured input.
struct Method {
  unsigned Leads = 0;   ///< Untimed launches, which leave the caches as the kernel leaves them.
  bool Restored = true; ///< The input is restored again after the leads.
  bool Cold = false;    ///< L2 is flushed after the leads.
  unsigned Batch = 1;   ///< Timed launches, back to back.
  bool Short = false;   ///< The events' own cost matters, and is taken off a batch of one.
};

/// A kernel so long that the state of the caches makes no difference to it.
bool outlastsCaches(double KernelUs);

/// For a kernel that may be launched on its own output.
Method steadyMethod(double KernelUs);
Method restoredMethod(double KernelUs);
Method coldMethod(double KernelUs);

bool sameTime(double FirstUs, double SecondUs);

/// A batch's time holds the gaps between its launches, which the program's time and a cold
/// sample leave out.
double withoutLaunchGap(double SampleUs, const Method &How);
size_t coldSamples(double KernelUs);
bool clearlyAbove(double ProgramUs, double WarmUs);
/// In doubt it is cold, since a gain that only a warm cache allows may not be there in the program.
bool ranCold(double ProgramUs, double WarmUs, double ColdUs);

double median(std::vector<double> Values);

size_t fewestSamples(double KernelUs);

/// Whether the ratio of the paired samples is tight, or enough time has been Spent on it.
bool enoughPairs(const std::vector<double> &FirstUs, const std::vector<double> &SecondUs,
                 Seconds Spent);

/// The same for a screen, which needs only about 2%.
bool enoughRoughPairs(const std::vector<double> &FirstUs, const std::vector<double> &SecondUs,
                      Seconds Spent);

/// Whether the one launch that was checked tells a screen all that it needs. OriginalUs is of a
/// launch of the original in the same state.
bool oneLaunchTells(double TwinUs, double OriginalUs);

} // namespace gpuopt::replay
