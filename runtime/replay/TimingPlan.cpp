#include "runtime/replay/TimingPlan.h"

#include <algorithm>
#include <cmath>

namespace gpuopt::replay {

/// A pair of events costs a few microseconds.
constexpr double ShortUs = 50;

bool outlastsCaches(double KernelUs) { return KernelUs > 10'000; }

Method steadyMethod(double KernelUs) {
  Method How{.Leads = KernelUs < 1000 ? 2U : 1U, .Restored = false, .Short = KernelUs < ShortUs};
  // The whole batch must fit in the driver's queue while the gate is shut.
  if (How.Short)
    How.Batch = static_cast<unsigned>(std::min(500 / KernelUs, 100.0));
  return How;
}

Method restoredMethod(double KernelUs) {
  return {.Leads = outlastsCaches(KernelUs) ? 0U : 1U, .Short = KernelUs < ShortUs};
}

Method coldMethod(double KernelUs) { return {.Cold = true, .Short = KernelUs < ShortUs}; }

bool sameTime(double FirstUs, double SecondUs) {
  return std::abs(FirstUs - SecondUs) <= 1 + (0.03 * std::min(FirstUs, SecondUs));
}

double withoutLaunchGap(double SampleUs, const Method &How) {
  constexpr double GapUs = 1; // On Hopper, for kernels of 1 to 20 us.
  return How.Batch > 1 ? std::max(SampleUs - GapUs, SampleUs / 2) : SampleUs;
}

size_t coldSamples(double KernelUs) { return KernelUs < ShortUs ? 15 : fewestSamples(KernelUs); }

bool clearlyAbove(double ProgramUs, double WarmUs) { return ProgramUs > 0.5 + (1.1 * WarmUs); }

bool ranCold(double ProgramUs, double WarmUs, double ColdUs) {
  return clearlyAbove(ProgramUs, WarmUs) && ColdUs > WarmUs && !sameTime(WarmUs, ColdUs) &&
         ProgramUs - WarmUs > (ColdUs - WarmUs) / 3;
}

double median(std::vector<double> Values) {
  std::ranges::sort(Values);
  return (Values.at((Values.size() - 1) / 2) + Values.at(Values.size() / 2)) / 2;
}

size_t fewestSamples(double KernelUs) {
  return KernelUs > 300'000 ? 2 : KernelUs > 100'000 ? 3 : 5;
}

/// The standard error of the mean logarithm of the ratios, which is their relative error.
static double ratioError(const std::vector<double> &FirstUs, const std::vector<double> &SecondUs) {
  const auto Count = static_cast<double>(FirstUs.size());
  double Sum = 0;
  double Squares = 0;
  for (size_t I = 0; I < FirstUs.size(); ++I) {
    const double Log = std::log(FirstUs[I] / SecondUs[I]);
    Sum += Log;
    Squares += Log * Log;
  }
  return std::sqrt(std::max(0.0, Squares - (Sum * Sum / Count)) / (Count - 1) / Count);
}

bool enoughPairs(const std::vector<double> &FirstUs, const std::vector<double> &SecondUs,
                 Seconds Spent) {
  constexpr double TightError = 0.005;
  constexpr Seconds Budget{0.25};
  constexpr size_t MostPairs = 200;
  if (FirstUs.empty() || FirstUs.size() < std::min<size_t>(fewestSamples(FirstUs[0]), 3))
    return false;
  // A launch of some milliseconds has averaged out the noise that more pairs would.
  const double LongerUs = std::max(median(FirstUs), median(SecondUs));
  if (FirstUs.size() < fewestSamples(LongerUs))
    return LongerUs > 5000 && ratioError(FirstUs, SecondUs) <= TightError / 5;
  return Spent >= Budget || FirstUs.size() >= MostPairs ||
         ratioError(FirstUs, SecondUs) <= TightError;
}

bool enoughRoughPairs(const std::vector<double> &FirstUs, const std::vector<double> &SecondUs,
                      Seconds Spent) {
  constexpr double RoughError = 0.01;
  constexpr Seconds Budget{0.02};
  if (FirstUs.size() < 2)
    return !FirstUs.empty() && std::min(FirstUs[0], SecondUs[0]) > 1000;
  return Spent >= Budget || ratioError(FirstUs, SecondUs) <= RoughError;
}

bool oneLaunchTells(double TwinUs, double OriginalUs) {
  return outlastsCaches(std::min(TwinUs, OriginalUs)) || TwinUs > ShortUs + (1.5 * OriginalUs);
}

} // namespace gpuopt::replay
