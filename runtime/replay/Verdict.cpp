#include "runtime/replay/Verdict.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <numeric>

namespace gpuopt::replay {
using kernels::Element;

template <ValueType Type, Element Same>
constexpr bool Agree = static_cast<int>(Type) == static_cast<int>(Same);
static_assert(Agree<ValueType::Integer, Element::Integer> &&
              Agree<ValueType::Half, Element::Half> && Agree<ValueType::BFloat, Element::BFloat> &&
              Agree<ValueType::Float, Element::Float> && Agree<ValueType::Double, Element::Double>);

/// The relative error of one rounding. That of double is made larger, since it costs nothing.
constexpr double FloatUnit = 0x1p-24;
constexpr double DoubleUnit = 0x1p-46;

/// An input is nudged by about this many Units.
constexpr double NudgeUnits = 128;

/// Two runs understate the spread of many.
constexpr double NoiseFactor = 4;

/// Adding in another order stays below this even in FP16. Storing in another order does not.
constexpr double MostNoise = 0.01;

/// No sum is allowed more, unless all threads add to it one by one.
constexpr double MostRounding = 0x1p-10;
constexpr double MostAtomicRounding = 0.02;

kernels::Format formatOf(const BufferUse &Use) {
  const bool IsWidth = std::has_single_bit(Use.IntegerBytes) && Use.IntegerBytes <= 8;
  return {static_cast<Element>(Use.Type),
          static_cast<unsigned char>(IsWidth ? Use.IntegerBytes : 1), Use.Mixed};
}

double typicalSize(const kernels::Survey &Values) {
  const uint64_t All =
      std::accumulate(std::begin(Values.ByExponent), std::end(Values.ByExponent), uint64_t{0});
  uint64_t Seen = 0;
  for (int Bin = 0; All != 0 && Bin < kernels::Exponents; ++Bin)
    if (Seen += Values.ByExponent[Bin]; 4 * Seen >= 3 * All)
      return std::ldexp(1.5, Bin + kernels::LeastExponent);
  return 0;
}

double madeUpSize(double Magnitude, InputData Data, bool IsOutput) {
  // The zeros of an input that has other values too may mean "none".
  if (Data == InputData::Jittered && Magnitude != 0 && !IsOutput)
    return 0;
  const double Size = Magnitude == 0 ? 1 : Magnitude;
  // A half holds no more than 2^16.
  return Data == InputData::Large ? std::max(Size, std::min(100 * Size, 0x1p14)) : Size;
}

static double unitOf(ValueType Type, const Conditions &Launch) {
  return Type == ValueType::Double && !Launch.HasFloats ? DoubleUnit : FloatUnit;
}

double nudgeSteps(ValueType Type, const Conditions &Launch) {
  const double Step = Type == ValueType::Double ? std::numeric_limits<double>::epsilon()
                                                : std::numeric_limits<float>::epsilon();
  return 1.5 * NudgeUnits * unitOf(Type, Launch) / Step;
}

bool repeats(const OutputProfile &Output, const Conditions &Launch) {
  return Output.Noise.value_or(0) <= std::max(Launch.Load.Rtol, MostNoise);
}

/// How many terms may have been added into one element.
static double termsOf(const OutputProfile &Output, const Conditions &Launch) {
  const double EachGets = Launch.MostTerms / std::max(1.0, static_cast<double>(Output.Written));
  // A matrix product or an N-body sum reads each input many times.
  const double Looped = std::max(4096.0, std::sqrt(Launch.MostTerms));
  return Launch.Load.Sums == Summation::Short ? EachGets : std::max(EachGets, Looped);
}

/// The errors of a sum mostly cancel, so that they grow with the root of its terms.
static double randomError(const OutputProfile &Output, const Conditions &Launch) {
  const double Unit = unitOf(Output.Use.Type, Launch);
  return std::min(MostRounding, Unit * (32 + (8 * std::sqrt(termsOf(Output, Launch)))));
}

/// They all go one way if the terms are alike, as in many test inputs, or if the sum has grown so
/// large that it drops the small ones.
static double driftOf(const OutputProfile &Output, const Conditions &Launch) {
  constexpr double TermsThatStall = 1 << 18;
  const double Terms = termsOf(Output, Launch);
  const double Share = !Launch.HasRandomData ? 0.5 : Terms > TermsThatStall ? 0.125 : 0;
  const bool IsPiled = Launch.Load.Sums == Summation::Atomic && Output.Use.Summed;
  return std::min(IsPiled ? MostAtomicRounding : MostRounding,
                  unitOf(Output.Use.Type, Launch) * Terms * Share);
}

/// One unit in the last place of the types that are narrower than their arithmetic.
static double storageError(ValueType Type) {
  return Type == ValueType::Half ? 0x1p-10 : Type == ValueType::BFloat ? 0x1p-7 : 0;
}

kernels::Yardstick yardstickFor(const OutputProfile &Output, FixClass Class,
                                const Conditions &Launch) {
  const LoadRequest &Load = Launch.Load;
  kernels::Yardstick Allowed{.Holds = formatOf(Output.Use),
                             .ErrorScale = std::min(Output.Rms, 4 * Output.Typical)};
  Allowed.SkipsNonFinite = Launch.Input == InputKind::MadeUp;
  if (Class == FixClass::Exact && !Output.Noise && !Output.Use.Summed)
    return Allowed;
  const double Noise = repeats(Output, Launch) ? NoiseFactor * Output.Noise.value_or(0) : 0;
  if (Load.hasOwnTolerance() && Class != FixClass::Exact) {
    Allowed.Absolute = Load.Atol;
    Allowed.Relative = std::max(Load.Rtol, Noise);
    Allowed.LeastScale = Allowed.ErrorScale;
    return Allowed;
  }
  const double Random = randomError(Output, Launch);
  const double Stored = storageError(Output.Use.Type);
  const double Error =
      std::max({Random + Stored, Noise, Class == FixClass::Approximate ? Load.Rtol : 0});
  Allowed.AllowsSteps = Output.Use.Quantised;
  // Under the least normal number, the relative error of a float has no bound.
  Allowed.Absolute = Output.Use.Type == ValueType::Half     ? 0x1p-23
                     : Output.Use.Type == ValueType::Double ? std::numeric_limits<double>::min()
                                                            : std::numeric_limits<float>::min();
  Allowed.Relative = std::max(Error, Random + (2 * Stored) + driftOf(Output, Launch));
  Allowed.Floor = Error * Output.Typical;
  Allowed.SlightError = std::max(0x1p-11, 16 * Error);
  Allowed.Gain = std::max(1.0, 2 * Random / (NudgeUnits * unitOf(Output.Use.Type, Launch)));
  Allowed.JumpScale = std::max(Output.Typical, Launch.TypicalInput);
  return Allowed;
}

std::vector<kernels::Match> faultsIn(const kernels::Comparison &Found,
                                     const OutputProfile &Output) {
  using enum kernels::Match;
  std::vector<kernels::Match> Faults;
  const auto Add = [&](kernels::Match Kind, bool IsFault) {
    if (Found.Counts[Kind] != 0 && IsFault)
      Faults.push_back(Kind);
  };
  Add(Wrong, true);
  // Cancellation spoils results by degrees: for each that it swamps, some are only a little off.
  // An edit that loses the small results has none of those.
  Add(Swamped, Found.Counts[Swamped] > 4 * Found.Counts[Slight]);
  // Few results lie at a threshold. If many jump, the nudges have changed what the input means.
  Add(Excused, 8 * Found.Jumpy > Output.Written);
  // Rounding in another direction would change about half of them.
  Add(Stepped, 50 * Found.Counts[Stepped] > Output.Written);
  return Faults;
}

bool differs(const kernels::Comparison &Found) {
  return std::ranges::any_of(Found.Counts, [](uint64_t Count) { return Count != 0; });
}

} // namespace gpuopt::replay
