#include "analyzers/Statistics.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace gpuopt {

/// For normal noise, the standard error of a median over that of a mean: the root of pi / 2.
constexpr double MedianErrorFactor = 1.2533;

/// Student's t for a two-sided 95% interval, to within 3% from three degrees of freedom up.
static double studentT(size_t Samples) {
  const double Freedom = std::max<double>(static_cast<double>(Samples) - 1, 1);
  return 1.96 + 2.4 / Freedom + 3.9 / (Freedom * Freedom);
}

double medianOf(std::vector<double> Values) {
  std::ranges::sort(Values);
  return (Values.at(Values.size() / 2) + Values.at((Values.size() - 1) / 2)) / 2;
}

double noiseOfMedian(double LowerQuartile, double Median, double UpperQuartile, uint64_t Count) {
  // For normal noise, the quartiles are 1.349 sigma apart.
  return studentT(Count) * MedianErrorFactor * (UpperQuartile - LowerQuartile) / 1.349 /
         std::sqrt(static_cast<double>(Count)) / Median;
}

std::optional<double> noiseOfMedian(std::vector<double> Values) {
  if (Values.size() < 3)
    return std::nullopt;
  std::ranges::sort(Values);
  const size_t Quarter = Values.size() / 4;
  return noiseOfMedian(Values[Quarter], medianOf(Values), Values[Values.size() - 1 - Quarter],
                       Values.size());
}

Estimate totalFromSample(std::span<const double> Sample, uint64_t Population) {
  const auto Size = static_cast<double>(Sample.size());
  const double Mean = std::accumulate(Sample.begin(), Sample.end(), 0.0) / Size;
  if (Mean == 0 || Sample.size() < 2)
    return {.Value = Mean * Population};
  double Squares = 0;
  for (const double Value : Sample)
    Squares += (Value - Mean) * (Value - Mean);
  const double Unsampled = std::max(0.0, 1 - Size / Population);
  const double StandardError = std::sqrt(Squares / (Size - 1) / Size * Unsampled);
  return {.Value = Mean * Population,
          .RelativeError = studentT(Sample.size()) * StandardError / Mean};
}

Speedup speedupFromPairs(std::span<const double> BeforeUs, std::span<const double> AfterUs) {
  std::vector<double> Logs(std::min(BeforeUs.size(), AfterUs.size()));
  for (size_t I = 0; I < Logs.size(); ++I)
    Logs[I] = std::log(BeforeUs[I] / AfterUs[I]);
  const double Middle = medianOf(Logs);
  for (double &Log : Logs)
    Log = std::abs(Log - Middle);
  // For normal noise, sigma is 1.4826 median deviations.
  const double Margin =
      studentT(Logs.size()) * MedianErrorFactor * 1.4826 * medianOf(Logs) / std::sqrt(Logs.size());
  return {.Value = std::exp(Middle),
          .Low = std::exp(Middle - Margin),
          .High = std::exp(Middle + Margin),
          .From = Basis::Timed};
}

Speedup widened(Speedup Gain, double RelativeError) {
  const double Extra = std::log1p(RelativeError);
  Gain.Low = Gain.Value / std::exp(std::hypot(std::log(Gain.Value / Gain.Low), Extra));
  Gain.High = Gain.Value * std::exp(std::hypot(std::log(Gain.High / Gain.Value), Extra));
  return Gain;
}

} // namespace gpuopt
