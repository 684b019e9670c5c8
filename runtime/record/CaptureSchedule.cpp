#include "runtime/record/CaptureSchedule.h"

#include <algorithm>
#include <utility>

namespace gpuopt::record {

static constexpr unsigned Growth = 4;
static constexpr unsigned MostFailures = 3;
static constexpr size_t MostShots = 6;
/// By this launch, the data has moved on from the start even where the time has not.
static constexpr uint64_t UnderWay = 256;

/// A cold cache alone can move a time by less than both of these.
static constexpr double ChangedRatio = 1.5;
static constexpr uint64_t ChangedNs = 5000;

bool CaptureSchedule::Shot::isStillTypical() const {
  if (!OwnNs || !LatestNs)
    return true;
  const auto [Shorter, Longer] = std::minmax(*OwnNs, *LatestNs);
  return Longer < ChangedRatio * Shorter || Longer - Shorter < ChangedNs;
}

bool CaptureSchedule::claim(const LaunchShape &Shape, uint32_t Correlation) {
  const bool TimeToLook = ++Seen == NextLook;
  if (TimeToLook)
    NextLook *= Growth;
  const double Threads = static_cast<double>(volume(Shape.Grid)) * volume(Shape.Block);
  const bool MuchLarger = Threads >= Growth * MostThreads;
  const bool Changed =
      TimeToLook && Shots.size() < MostShots &&
      (Seen == UnderWay ||
       std::ranges::none_of(
           Shots, [&](const Shot &Old) { return Old.Shape == Shape && Old.isStillTypical(); }));
  if (Failures >= MostFailures || !(std::exchange(Owed, false) || MuchLarger || Changed))
    return false;
  MostThreads = std::max(MostThreads, Threads);
  Shots.push_back({Shape, Correlation});
  return true;
}

bool CaptureSchedule::drop(uint32_t Correlation) {
  return std::erase_if(Shots, [&](const Shot &Old) { return Old.Correlation == Correlation; }) != 0;
}

void CaptureSchedule::failed(uint32_t Correlation) { Failures += drop(Correlation); }

bool CaptureSchedule::postpone(uint32_t Correlation) {
  const bool Claimed = drop(Correlation);
  Owed |= Claimed;
  return Claimed;
}

void CaptureSchedule::timed(const LaunchShape &Shape, uint32_t Correlation, uint64_t Ns) {
  for (Shot &Old : Shots) {
    if (Old.Correlation == Correlation)
      Old.OwnNs = Ns;
    if (Old.Shape == Shape)
      Old.LatestNs = Ns;
  }
}

} // namespace gpuopt::record
