/// What the worker and its kernels must agree on.
#pragma once

namespace gpuopt::kernels {

constexpr unsigned BlockThreads = 256;

/// How a kernel reads the bytes of a buffer. In the order of gpuopt::ValueType.
enum class Element : unsigned char { Integer, Half, BFloat, Float, Double };

/// Repeated, this is huge but finite in every floating type.
constexpr unsigned char PoisonByte = 0x7b;

struct Format {
  Element Type = Element::Integer;
  unsigned char IntegerBytes = 4;
  bool Mixed = false; ///< What does not look like a float is an integer.
};

/// How far an element may be from what it should be. With all zeros, no difference is allowed.
struct Yardstick {
  Format Holds;
  bool SkipsNonFinite = false; ///< Where the original overflowed, anything goes.
  bool AllowsSteps = false;    ///< An integer that is off by one is not yet wrong.
  double Absolute = 0;
  double Relative = 0;
  double LeastScale = 0;  ///< Relative applies to no smaller magnitude than this.
  double Floor = 0;       ///< The rounding error of the buffer's typical values.
  double SlightError = 0; ///< Relative. It divides the differences that are under Floor.
  double Gain = 0;        ///< Times how far nudging the input moved the element.
  double JumpScale = 0;   ///< The magnitude against which such a move is called a jump.
  double ErrorScale = 0;  ///< Errors are stated relative to no smaller magnitude than this.
};

enum Match : unsigned char {
  Same,
  Close,
  Slight,  ///< Under the floor, and small beside the element itself.
  Swamped, ///< Under the floor, which leaves little or nothing of the element.
  Excused, ///< Nudging the input makes the element jump.
  Stepped,
  Wrong,
  Matches,
};

/// What the kernels that inspect memory find. Each starts as zeros.
struct Comparison {
  unsigned long long Counts[Matches];
  unsigned long long NotFirst[Matches]; ///< The complement of the first such element's offset.
  unsigned long long Jumpy;
  double MaxError; ///< Infinite if no tolerance can apply to a difference.
};

constexpr int LeastExponent = -128;
constexpr int Exponents = 256;

struct Survey {
  unsigned long long Count; ///< Of the elements that are looked at.
  unsigned long long NonFinite;
  double Squares;
  /// A sample of the finite floats other than zero, by their binary exponent.
  unsigned long long ByExponent[Exponents];
};

/// What is done to each element of an input.
enum class Change : unsigned char {
  Nudge,  ///< Up to Amount units in the last place.
  Signed, ///< Becomes a random value up to Amount in size.
  Jitter, ///< Shrinks by up to a half. A zero becomes a random value up to Amount.
};

/// One block of a bandwidth kernel moves a tile at a time, in 16-byte accesses.
constexpr unsigned TileLoads = 4;
constexpr unsigned TileBytes = BlockThreads * TileLoads * 16;

/// In each round, a thread of an arithmetic kernel issues this many multiply-adds.
constexpr unsigned RoundMultiplyAdds = 256;

/// In each round, a thread of a tensor kernel takes part in this many operations.
constexpr unsigned RoundTensorOperations = 8192;

} // namespace gpuopt::kernels
