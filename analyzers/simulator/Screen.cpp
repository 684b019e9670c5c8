#include "analyzers/simulator/Screen.h"

#include <algorithm>
#include <bit>
#include <cmath>

namespace gpuopt::sim {
namespace {

constexpr double MostExactSteps = 4e5;
/// Loose, since a right twin may round otherwise or race at a block's edge, and footprints are
/// extrapolated. A wrong one is far off.
constexpr double Tolerance = 0.01, MostDiffering = 0.1, FootprintFactor = 1.6;

bool isClose(double A, double B) {
  return !(std::abs(A - B) > Tolerance * std::max({std::abs(A), std::abs(B), 0.01}));
}

} // namespace

Stores storesOfFirstBlock(const Program &Kernel, const Launch &Input) {
  Memory Global(Kernel.Variables, Input.Holds);
  if (!runBlock(Kernel, Input, {0, 0, 0}, Global, nullptr, MostExactSteps).Finished)
    return {};
  Stores Written = Global.written();
  std::erase_if(Written, [&](const auto &Cell) {
    return Global.Updated.contains(bufferAt(Cell.first * 8)) ||
           bufferAt(Cell.first * 8) >= FirstVariable;
  });
  for (auto &[Cell, Value] : Written)
    Value ^= Global.madeUp(Cell);
  return Written;
}

bool disagree(const Stores &Original, const Stores &Twin, const Launch &Input) {
  const Memory Before({}, Input.Holds);
  double Compared = 0;
  double Differing = 0;
  for (const auto &[Cell, Change] : Original) {
    const auto Other = Twin.find(Cell);
    if (Other == Twin.end())
      continue;
    const auto Known = Input.Holds.find(bufferAt(Cell * 8));
    const auto [Kind, Bytes] =
        Known == Input.Holds.end() ? std::pair{ValueType::Float, 4U} : Known->second;
    const Type Element{'b', Kind == ValueType::Double  ? 64
                            : Kind == ValueType::Float ? 32
                                                       : 8 * std::min(Bytes, 4U)};
    for (unsigned Shift = 0; Shift < 64; Shift += Element.Bits) {
      if (Element.cut(Change >> Shift) == 0 || Element.cut(Other->second >> Shift) == 0)
        continue;
      const Word A = Element.cut((Change ^ Before.madeUp(Cell)) >> Shift);
      const Word B = Element.cut((Other->second ^ Before.madeUp(Cell)) >> Shift);
      ++Compared;
      if (Kind == ValueType::Double)
        Differing += !isClose(std::bit_cast<double>(A), std::bit_cast<double>(B));
      else if (Kind == ValueType::Float)
        Differing += !isClose(std::bit_cast<float>(static_cast<uint32_t>(A)),
                              std::bit_cast<float>(static_cast<uint32_t>(B)));
      else
        Differing += std::max(A, B) - std::min(A, B) > (Kind == ValueType::Integer ? 0 : 8);
    }
  }
  return Differing > MostDiffering * Compared;
}

bool disagree(const Simulation &Original, const Simulation &Twin) {
  const auto [Less, More] = std::minmax(Original.WrittenBytes, Twin.WrittenBytes);
  return (Twin.Strayed && !Original.Strayed) || More > FootprintFactor * Less + LineBytes;
}

} // namespace gpuopt::sim
