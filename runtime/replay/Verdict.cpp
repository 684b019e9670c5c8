#include "runtime/replay/Verdict.h"

#include <algorithm>
#include <cmath>

namespace gpuopt::replay {

/// Two runs understate the spread of many.
constexpr double NoiseFactor = 4;

/// Adding in another order stays below this even in FP16. Storing in another order does not.
constexpr double RoundingLimit = 0.01;

static bool repeats(const Difference &Noise, double Rtol) {
  return Noise.MaxExcess <= std::max(Rtol, RoundingLimit);
}

bool isWrong(const Difference &Found, size_t Index, const Standard &Original) {
  const Difference &Noise = Original.Noise[Index];
  return repeats(Noise, Original.Rtol) &&
         Found.MaxExcess > std::max(Original.Rtol, NoiseFactor * Noise.MaxExcess);
}

Outputs judge(const std::vector<Difference> &Found, const Standard &Original) {
  Outputs Worst = Original.Observable ? Outputs::Identical : Outputs::NotComparable;
  for (size_t I = 0; I < Found.size(); ++I) {
    const Difference &Noise = Original.Noise[I];
    if (!repeats(Noise, Original.Rtol))
      Worst = std::max(Worst, Outputs::NotComparable);
    else if (isWrong(Found[I], I, Original))
      return Outputs::Different;
    else if (Found[I].Differs)
      Worst = std::max(Worst, Outputs::Close);
  }
  return Worst;
}

std::optional<double> maxError(const std::vector<Difference> &Found, const Standard &Original) {
  std::optional<double> Largest;
  for (size_t I = 0; I < Found.size(); ++I)
    if (Found[I].Differs && repeats(Original.Noise[I], Original.Rtol))
      Largest = std::max(Largest.value_or(0), Found[I].MaxError);
  return Largest && std::isfinite(*Largest) ? Largest : std::nullopt;
}

} // namespace gpuopt::replay
