#include "runtime/record/CaptureSchedule.h"

#include <algorithm>
#include <utility>

namespace gpuopt::record {

static constexpr unsigned Growth = 4;
/// A capsule with so many times fewer threads, as of a coarse grid, says little of a launch.
static constexpr unsigned Dwarfing = 64;
/// A launch of fewer is too short to matter, whatever came before.
static constexpr double ManyThreads = 1 << 18;
static constexpr unsigned MostFailures = 3;
static constexpr size_t MostShots = 6;
/// By this launch, the data has moved on from the start even where the time has not.
static constexpr uint64_t UnderWay = 256;

/// A cold cache alone can move a time by less than both of these.
static constexpr double ChangedRatio = 1.5;
static constexpr uint64_t ChangedNs = 5000;

static double threadsOf(const LaunchShape &Shape) {
  return static_cast<double>(volume(Shape.Grid)) * volume(Shape.Block);
}

bool CaptureSchedule::dwarfsAllShots(const LaunchShape &Shape) const {
  return !Shots.empty() && threadsOf(Shape) >= std::max(ManyThreads, Growth * MostThreads) &&
         std::ranges::all_of(Shots, [&](const Shot &Old) {
           return threadsOf(Shape) >= Dwarfing * threadsOf(Old.Shape);
         });
}

bool CaptureSchedule::Shot::isStillTypical() const {
  if (!OwnNs || !LatestNs)
    return true;
  const auto [Shorter, Longer] = std::minmax(*OwnNs, *LatestNs);
  return Longer < ChangedRatio * Shorter || Longer - Shorter < ChangedNs;
}

bool CaptureSchedule::mayBeTypical(const LaunchShape &Shape) {
  const bool TimeToLook = ++Seen == NextLook;
  if (TimeToLook)
    NextLook *= Growth;
  const double Threads = threadsOf(Shape);
  const bool MuchLarger = Threads >= Growth * MostThreads;
  const auto StandsForIt = [&](const Shot &Old) {
    return Old.Shape == Shape && Old.isStillTypical();
  };
  const bool Changed =
      TimeToLook &&
      Shots.size() - std::ranges::count(Shots, Purpose::Variety, &Shot::Why) < MostShots &&
      (Seen == UnderWay || std::ranges::none_of(Shots, StandsForIt));
  if (!std::exchange(Owed, false) && !MuchLarger && !Changed)
    return false;
  MostThreads = std::max(MostThreads, Threads);
  return true;
}

bool CaptureSchedule::addsVariety(const LaunchShape &Shape, bool NewScalar) {
  const bool NewShape = std::ranges::find(Shots, Shape, &Shot::Shape) == Shots.end();
  unsigned &Left = NewShape ? ShapesLeft : ScalarsLeft;
  if (Shots.empty() || Left == 0 || !(NewShape || NewScalar))
    return false;
  --Left;
  return true;
}

std::optional<Purpose> CaptureSchedule::claim(const LaunchShape &Shape, uint32_t Correlation,
                                              bool NewScalar) {
  const bool Dwarfs = dwarfsAllShots(Shape);
  if (Failures >= MostFailures && !Dwarfs)
    return std::nullopt;
  if (mayBeTypical(Shape)) {
    const Purpose Why = Shots.empty() ? Purpose::First : Dwarfs ? Purpose::Larger : Purpose::Repeat;
    return Shots.emplace_back(Shape, Correlation, Why).Why;
  }
  if (addsVariety(Shape, NewScalar))
    return Shots.emplace_back(Shape, Correlation, Purpose::Variety).Why;
  return std::nullopt;
}

bool CaptureSchedule::drop(uint32_t Correlation) {
  return std::erase_if(Shots, [&](const Shot &Old) { return Old.Correlation == Correlation; }) != 0;
}

void CaptureSchedule::failed(uint32_t Correlation) {
  const auto Claimed = std::ranges::find(Shots, Correlation, &Shot::Correlation);
  if (Claimed == Shots.end())
    return;
  if (Claimed->Why == Purpose::Variety)
    ShapesLeft = ScalarsLeft = 0;
  else
    ++Failures;
  drop(Correlation);
}

void CaptureSchedule::lackedRoom(uint32_t Correlation) {
  failed(Correlation);
  Owed |= Shots.empty() && Failures == 1;
}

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
