/// Decides how far each output may differ from the original's, and whether it has kept to that.
#pragma once

#include "model/Replay.h"
#include "runtime/replay/kernels/Layout.h"

namespace gpuopt::replay {

kernels::Format formatOf(const BufferUse &Use);

/// Whether other integers in the buffer could make the kernel go astray.
inline bool holdsIndices(const BufferUse &Use) {
  return Use.Type == ValueType::Integer && Use.MaySteer;
}

inline bool mayGetOtherData(const BufferUse &Use) {
  return !Use.WriteOnly && !holdsIndices(Use) && !Use.FloatsSteer;
}

/// The size that three quarters of the surveyed floats stay under, leaving zeros out. A few huge
/// values do not move it. Zero if there is no other.
double typicalSize(const kernels::Survey &Values);

/// The Amount of the Change that makes other data for a buffer whose values have that Magnitude.
double madeUpSize(double Magnitude, InputData Data, bool IsOutput);

/// What two runs of the original showed of one region.
struct OutputProfile {
  BufferUse Use;
  uint64_t Written = 0; ///< Elements.
  double Typical = 0;
  double Rms = 0;
  std::optional<double> Noise; ///< The largest error between the two, if they differ.
};

enum class InputKind : uint8_t { Captured, MadeUp };

/// What holds for all the regions of one launch.
struct Conditions {
  const LoadRequest &Load;
  InputKind Input = InputKind::Captured;
  double MostTerms = 1;    ///< The elements of its largest buffer, or its threads if they are more.
  bool HasFloats = true;   ///< Some buffer holds less than doubles.
  double TypicalInput = 0; ///< The largest of any buffer, once the input has been nudged.
  bool HasRandomData = false;
};

/// How many units in the last place an input is nudged by.
double nudgeSteps(ValueType Type, const Conditions &Launch);

/// False if the two runs differ by more than adding in another order explains.
bool repeats(const OutputProfile &Output, const Conditions &Launch);

kernels::Yardstick yardstickFor(const OutputProfile &Output, FixClass Class,
                                const Conditions &Launch);

/// The kinds of element that make an output wrong. Empty if it is right.
std::vector<kernels::Match> faultsIn(const kernels::Comparison &Found, const OutputProfile &Output);

bool differs(const kernels::Comparison &Found);

} // namespace gpuopt::replay
