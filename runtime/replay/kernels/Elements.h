/// Reads, compares and changes one element of a buffer. The worker's kernels and the host share it.
#pragma once

#include "runtime/replay/kernels/Layout.h"

#ifdef __CUDA__
#define GPUOPT_ANYWHERE __attribute__((host, device, always_inline)) inline
#else
#define GPUOPT_ANYWHERE inline
#endif

namespace gpuopt::kernels {

using Word = unsigned long long;

constexpr double Infinity = __builtin_inf();

GPUOPT_ANYWHERE unsigned bytesOf(Format Holds) {
  if (Holds.Type == Element::Integer)
    return Holds.IntegerBytes;
  return Holds.Type == Element::Double ? 8 : Holds.Type == Element::Float ? 4 : 2;
}

/// A half's exponent is this much less biased than a float's.
constexpr float HalfRebias = 0x1p112F;

GPUOPT_ANYWHERE double valueOf(Word Bits, Element Type) {
  if (Type == Element::Double)
    return __builtin_bit_cast(double, Bits);
  const auto Low = static_cast<unsigned>(Bits);
  if (Type != Element::Half)
    return __builtin_bit_cast(float, Type == Element::BFloat ? Low << 16 : Low);
  const unsigned Widened = ((Low & 0x8000) << 16) | ((Low & 0x7fff) << 13);
  return (Low & 0x7c00) == 0x7c00 ? __builtin_bit_cast(float, Widened | 0x7f800000)
                                  : __builtin_bit_cast(float, Widened) * HalfRebias;
}

/// The 16-bit types are cut short, not rounded. Value has to be in their range.
GPUOPT_ANYWHERE Word bitsOf(double Value, Element Type) {
  if (Type == Element::Double)
    return __builtin_bit_cast(Word, Value);
  const auto Narrow = static_cast<float>(Value);
  if (Type != Element::Half)
    return __builtin_bit_cast(unsigned, Narrow) >> (Type == Element::BFloat ? 16 : 0);
  const auto Rebiased = __builtin_bit_cast(unsigned, Narrow / HalfRebias);
  return ((Rebiased >> 16) & 0x8000) | ((Rebiased >> 13) & 0x7fff);
}

/// Read as floats, most integers are tiny or not numbers.
GPUOPT_ANYWHERE bool isFloating(Word Bits, Format Holds) {
  if (Holds.Type == Element::Integer || !Holds.Mixed)
    return Holds.Type != Element::Integer;
  const double Size = __builtin_fabs(valueOf(Bits, Holds.Type));
  return Size == 0 || (Size > 0x1p-80 && Size < 0x1p80);
}

/// CUDA's allocations lie high in the lower half of the address space.
GPUOPT_ANYWHERE bool looksLikePointer(Word Bits) { return Bits >> 44 == 7; }

GPUOPT_ANYWHERE int exponentBin(double Value) {
  const int Bin =
      static_cast<int>((__builtin_bit_cast(Word, Value) >> 52) & 0x7ff) - 1023 - LeastExponent;
  return Bin < 0 ? 0 : Bin < Exponents ? Bin : Exponents - 1;
}

/// Infinite if the two differ and are not both finite floats.
GPUOPT_ANYWHERE double distanceOf(Word Got, Word Wanted, Format Holds) {
  if (Got == Wanted)
    return 0;
  if (!isFloating(Got, Holds) || !isFloating(Wanted, Holds))
    return Infinity;
  const double Actual = valueOf(Got, Holds.Type);
  const double Expected = valueOf(Wanted, Holds.Type);
  if (Actual == Expected || (__builtin_isnan(Actual) && __builtin_isnan(Expected)))
    return 0;
  const double Distance = __builtin_fabs(Actual - Expected);
  return __builtin_isfinite(Distance) ? Distance : Infinity;
}

/// How far an element has moved is kept as the upper half of a double, for every 4 bytes.
constexpr unsigned MoveBytes = 4;
GPUOPT_ANYWHERE unsigned packMove(double Distance) {
  return static_cast<unsigned>(__builtin_bit_cast(Word, Distance) >> 32);
}
GPUOPT_ANYWHERE double unpackMove(unsigned Packed) {
  return __builtin_bit_cast(double, Word{Packed} << 32);
}

/// A nudge of a hundred-thousandth that moves a result by this much has crossed a threshold.
constexpr double JumpShare = 0x1p-7;

struct Outcome {
  Match Kind = Same;
  double Error = 0;
  bool Jumpy = false;
};

/// Moved is the farthest that nudging the input has moved this element of the original's output.
GPUOPT_ANYWHERE Outcome matchOf(Word Got, Word Wanted, double Moved, const Yardstick &Allowed) {
  const Format Holds = Allowed.Holds;
  const double Expected = isFloating(Wanted, Holds) ? valueOf(Wanted, Holds.Type) : 0;
  const double Size = __builtin_isfinite(Expected) ? __builtin_fabs(Expected) : 0;
  const bool Jumpy = Moved > JumpShare * __builtin_fmax(Size, Allowed.JumpScale);
  if (Got == Wanted || (Allowed.SkipsNonFinite && !__builtin_isfinite(Expected)))
    return {Same, 0, Jumpy};
  const double Distance = distanceOf(Got, Wanted, Holds);
  const double Error = Distance == 0 ? 0 : Distance / __builtin_fmax(Size, Allowed.ErrorScale);
  const double Tolerance =
      Allowed.Absolute + (Allowed.Relative * __builtin_fmax(Size, Allowed.LeastScale));
  const bool IsUnderFloor = Distance <= Allowed.Floor;
  if (Distance <= Tolerance && (Allowed.Relative > 0 || Allowed.Absolute > 0))
    return {Close, Error, Jumpy};
  if (IsUnderFloor && Allowed.Floor > 0 && Distance <= Allowed.SlightError * Size)
    return {Slight, Error, Jumpy};
  if (Jumpy)
    return {Excused, 0, true};
  if (Moved > 0 && Distance <= Tolerance + (Allowed.Gain * Moved))
    return {Close, Error};
  if (IsUnderFloor && Allowed.Floor > 0)
    return {Swamped, Error};
  if (Allowed.AllowsSteps && (Got - Wanted == 1 || Wanted - Got == 1))
    return {Stepped, 0};
  return {Wrong, Error};
}

/// Values beyond this mark something, such as "no neighbour", and are left as they are.
constexpr double LeastMarker = 0x1p96;

/// Lot is random. An integer has only its lowest bit changed, so that a flag stays a flag.
GPUOPT_ANYWHERE Word changed(Word Bits, Format Holds, Change How, double Amount, Word Lot) {
  if (Holds.Type == Element::Integer)
    return Bits ^ (Lot & 1);
  const double Old = valueOf(Bits, Holds.Type);
  const double Size = __builtin_fabs(Old);
  // A buffer of NaNs shows nothing of a kernel's work, so random floats replace those too.
  const bool IsReplacedNaN = How == Change::Signed && !Holds.Mixed && __builtin_isnan(Old);
  if (!IsReplacedNaN && (!isFloating(Bits, Holds) || !(Size < LeastMarker) ||
                         (Holds.Mixed && Size == 0) || (Size != 0 && Size < 1 / LeastMarker)))
    return Bits;
  const double Share = static_cast<double>(Lot >> 11) * 0x1p-53;
  if (How == Change::Signed)
    return bitsOf(Amount * ((2 * Share) - 1), Holds.Type);
  if (How == Change::Jitter)
    return bitsOf(Size == 0 ? Amount * Share : Old * (1 - (Share / 2)), Holds.Type);
  if (Size == 0)
    return Bits;
  // A whole number only grows, in case it is cut to an index.
  const bool IsWhole = Size < 0x1p31 && Size == static_cast<int>(Size);
  return Bits +
         static_cast<Word>(static_cast<long long>(Amount * (IsWhole ? Share : 2 * Share - 1)));
}

} // namespace gpuopt::kernels
