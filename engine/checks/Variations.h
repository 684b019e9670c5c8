/// Makes other sizes and scalars from those of a captured launch.
#pragma once

#include "analyzers/Relaunch.h"
#include "model/KeptLaunch.h"

#include <set>

namespace gpuopt {

/// A launch of the original that the program did not make.
struct Variation {
  LaunchInput Launch;
  std::vector<uint64_t> Ends; ///< As in VariedRequest.
  std::string Description;    ///< As "n = 357, k = 101".
  bool HasOtherIntegers = false;
};

enum class Sizes : uint8_t {
  Odd,
  Even,   ///< A multiple of 8 but not of 16, which a vector may take and a tile not.
  Tiny,   ///< Less than a warp.
  Rising, ///< Odd, and unequal where the captured ones are equal.
  Falling,
  Halved,
  Brief, ///< Odd, and small enough for a sanitizer.
  BriefAligned,
};

/// A size is an integer argument that explains the grid, or the length of a buffer. Sizes only
/// shrink, so that what the captured buffers hold stays enough.
class Variations {
public:
  Variations(const KeptLaunch &Kernel, const Capsule &Input);

  Variation captured() const { return {{Input.Launch, Input.Arguments}}; }

  /// Each is absent if it would change nothing.
  std::optional<Variation> resized(Sizes Kind) const;
  /// Leaves the arguments at the offsets in Fixed alone.
  std::optional<Variation> withOtherReals(Variation Base, const std::set<unsigned> &Fixed) const;
  std::optional<Variation> withOtherIntegers(Variation Base) const;

  /// A rule for one axis of the grid, and the offsets of the arguments that it multiplies.
  struct GridTerm {
    LaunchTerm Blocks;
    std::vector<unsigned> Factors;
  };
  /// Those with the fewest factors that give the captured number of blocks.
  std::vector<GridTerm> gridTerms(unsigned Axis) const;

private:
  struct Number {
    const KernelArgument *Argument;
    int64_t Value;
    bool IsStride;
    bool IsSize = false;
  };
  using Product = std::vector<size_t>; ///< Indices into Numbers.
  using Values = std::vector<int64_t>; ///< One for each of Numbers.

  /// The grid along one axis is Items over ItemsPerBlock: rounded up, or rounded down plus one.
  struct GridRule {
    unsigned Axis;
    Product Items;
    int64_t ItemsPerBlock;
    bool PlusOne;
  };
  struct LengthRule {
    const Region *Memory;
    Product Items;
    int64_t ItemBytes;
  };

  void explainGrid(const Product &Items, int64_t Count);
  void explainLengths(const Product &Items, int64_t Count);
  int64_t sizeFor(size_t Index, Sizes Kind) const;
  Variation launchFor(const Values &New) const;

  const KeptLaunch &Kernel;
  const Capsule &Input;
  std::vector<Number> Numbers;
  std::vector<GridRule> Grids;
  std::vector<LengthRule> Lengths;
};

} // namespace gpuopt
