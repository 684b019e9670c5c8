// The kernels that every replay needs: to inspect memory, to rearrange it, and to hold a stream.
#include "runtime/replay/kernels/Builtins.h"
#include "runtime/replay/kernels/Elements.h"

using namespace gpuopt::kernels;

#define EACH_WORD(At) for (U64 At = 8 * threadInGrid(); At < Bytes; At += 8 * threadsInGrid())

/// The 8 bytes at Offset, with zeros past the end. A module's variables need not be aligned.
DEVICE U64 wordAt(const U8 *Data, U64 Offset, U64 Bytes) {
  if (reinterpret_cast<U64>(Data) % 8 == 0 && Offset + 8 <= Bytes)
    return *reinterpret_cast<const U64 *>(Data + Offset);
  U64 Word = 0;
#pragma nounroll
  for (U32 I = 0; I < 8 && Offset + I < Bytes; ++I)
    Word |= U64{Data[Offset + I]} << (8 * I);
  return Word;
}

DEVICE void putWord(U8 *Data, U64 Offset, U64 Bytes, U64 Word) {
  if (reinterpret_cast<U64>(Data) % 8 == 0 && Offset + 8 <= Bytes) {
    *reinterpret_cast<U64 *>(Data + Offset) = Word;
    return;
  }
#pragma nounroll
  for (U32 I = 0; I < 8 && Offset + I < Bytes; ++I)
    Data[Offset + I] = Word >> (8 * I);
}

DEVICE U64 bitsAt(U64 Word, U32 Byte, Format Holds) {
  return (Word >> (8 * Byte)) & (~0ULL >> (64 - 8 * bytesOf(Holds)));
}

/// Doubles that are not negative are ordered as their bits are.
DEVICE void raiseTo(double &Largest, double Value) {
  raiseTo(reinterpret_cast<U64 &>(Largest), __builtin_bit_cast(U64, Value));
}

/// A change to one word always changes the digest, and any other change nearly always does.
KERNEL digest(const U8 *Data, U64 Bytes, U64 *Result) {
  U64 Sum = 0;
  EACH_WORD(At) { Sum += mix(wordAt(Data, At, Bytes) + (At + 1) * 0x9e3779b97f4a7c15ULL); }
  addOverWarp(*Result, Sum);
}

/// The same for any order of the 4-byte words.
KERNEL digestUnordered(const U8 *Data, U64 Bytes, U64 *Result) {
  U64 Sum = 0;
  EACH_WORD(At) {
    const U64 Word = wordAt(Data, At, Bytes);
    Sum += mix(Word >> 32) + mix(Word & ~0U);
  }
  addOverWarp(*Result, Sum);
}

/// Looks at the elements of After that are not as in Before, or at all if that is null.
KERNEL survey(const U8 *After, const U8 *Before, U64 Bytes, Format Holds, Survey *Result) {
  U64 Count = 0, NonFinite = 0, Sized = 0;
  U64 LeastLot = ~0ULL;
  double Squares = 0, Sample = 0;
  EACH_WORD(At) {
    const U64 New = wordAt(After, At, Bytes);
    const U64 Old = Before ? wordAt(Before, At, Bytes) : ~New;
#pragma nounroll
    for (U32 Byte = 0; New != Old && Byte < 8 && At + Byte < Bytes; Byte += bytesOf(Holds)) {
      const U64 Bits = bitsAt(New, Byte, Holds);
      if (Bits == bitsAt(Old, Byte, Holds))
        continue;
      ++Count;
      const double Value = isFloating(Bits, Holds) ? valueOf(Bits, Holds.Type) : 0;
      if (!__builtin_isfinite(Value)) {
        ++NonFinite;
      } else if (Value != 0) {
        ++Sized;
        Squares += Value * Value;
        if (const U64 Lot = mix(At + Byte); Lot < LeastLot) {
          LeastLot = Lot;
          Sample = Value;
        }
      }
    }
  }
  addOverWarp(Result->Count, Count);
  addOverWarp(Result->NonFinite, NonFinite);
  addOverWarp(Result->Squares, Squares);
  if (Sized != 0)
    addTo(Result->ByExponent[exponentBin(Sample)], Sized);
}

/// Actual and Expected are the Bytes from Offset on of a buffer. Moves is of all of it, or null.
KERNEL compare(const U8 *Actual, const U8 *Expected, U64 Bytes, U64 Offset, const U32 *Moves,
               Yardstick Allowed, Comparison *Result) {
  const Format Holds = Allowed.Holds;
  U64 Counts[Matches] = {}, NotFirst[Matches] = {};
  U64 Jumpy = 0;
  double MaxError = 0;
  EACH_WORD(At) {
    const U64 Got = wordAt(Actual, At, Bytes);
    const U64 Wanted = wordAt(Expected, At, Bytes);
#pragma nounroll
    for (U32 Byte = 0; (Moves || Got != Wanted) && Byte < 8 && At + Byte < Bytes;
         Byte += bytesOf(Holds)) {
      const U64 Place = Offset + At + Byte;
      const Outcome Found = matchOf(bitsAt(Got, Byte, Holds), bitsAt(Wanted, Byte, Holds),
                                    Moves ? unpackMove(Moves[Place / MoveBytes]) : 0, Allowed);
      Jumpy += Found.Jumpy;
      MaxError = __builtin_fmax(MaxError, Found.Error);
      // A loop in place of a subscript keeps the arrays in registers.
#pragma unroll
      for (U32 Kind = Close; Kind < Matches; ++Kind)
        if (Found.Kind == Kind && Counts[Kind]++ == 0)
          NotFirst[Kind] = ~Place;
    }
  }
#pragma unroll
  for (U32 Kind = Close; Kind < Matches; ++Kind) {
    addOverWarp(Result->Counts[Kind], Counts[Kind]);
    raiseTo(Result->NotFirst[Kind], NotFirst[Kind]);
  }
  addOverWarp(Result->Jumpy, Jumpy);
  raiseTo(Result->MaxError, MaxError);
}

/// Raises each element's entry in Moves to its distance from what was expected.
KERNEL noteMoves(const U8 *Actual, const U8 *Expected, U64 Bytes, U64 Offset, U32 *Moves,
                 Format Holds) {
  EACH_WORD(At) {
    const U64 Got = wordAt(Actual, At, Bytes);
    const U64 Wanted = wordAt(Expected, At, Bytes);
#pragma nounroll
    for (U32 Byte = 0; Got != Wanted && Byte < 8 && At + Byte < Bytes; Byte += bytesOf(Holds)) {
      const U32 Move =
          packMove(distanceOf(bitsAt(Got, Byte, Holds), bitsAt(Wanted, Byte, Holds), Holds));
      if (U32 &Largest = Moves[(Offset + At + Byte) / MoveBytes]; Move > Largest)
        Largest = Move;
    }
  }
}

KERNEL change(U8 *Data, U64 Bytes, Format Holds, Change How, double Amount, U64 Seed) {
  EACH_WORD(At) {
    const U64 Old = wordAt(Data, At, Bytes);
    if (Holds.Mixed && looksLikePointer(Old))
      continue;
    U64 New = 0;
#pragma nounroll
    for (U32 Byte = 0; Byte < 8; Byte += bytesOf(Holds))
      New |= changed(bitsAt(Old, Byte, Holds), Holds, How, Amount, mix(mix(Seed) + At + Byte))
             << (8 * Byte);
    putWord(Data, At, Bytes, New);
  }
}

/// What a guard zone of repeated, aligned Patterns holds at Place.
DEVICE U8 guardByte(const U8 *Place, U32 Pattern) {
  return Pattern >> (8 * (reinterpret_cast<U64>(Place) % 4));
}

KERNEL fillGuard(U8 *Data, U64 Bytes, U32 Pattern) {
  for (U64 At = threadInGrid(); At < Bytes; At += threadsInGrid())
    Data[At] = guardByte(Data + At, Pattern);
}

/// Counts the 4-byte words that have changed as Wrong.
KERNEL inspectGuard(const U8 *Data, U64 Bytes, U32 Pattern, Comparison *Result) {
  U64 Count = 0, NotFirst = 0;
  for (U64 At = 4 * threadInGrid(); At < Bytes; At += 4 * threadsInGrid()) {
    bool Intact = true;
    for (U64 I = At; I < At + 4 && I < Bytes; ++I)
      Intact &= Data[I] == guardByte(Data + I, Pattern);
    if (!Intact && Count++ == 0)
      NotFirst = ~At;
  }
  addOverWarp(Result->Counts[Wrong], Count);
  raiseTo(Result->NotFirst[Wrong], NotFirst);
}

extern "C" {
extern SHARED U32 AllShared[];
}

/// Shared memory keeps its content from one kernel to the next.
KERNEL soilShared(U32 Words, U32 Pattern) {
  volatile U32 *Shared = AllShared;
  for (U32 I = threadInBlock(); I < Words; I += threadsInBlock())
    Shared[I] = Pattern;
}

template <class Unit>
DEVICE void transposeBy(U8 *To, const U8 *From, U64 Rows, U64 Columns, U32 ElementBytes) {
  const U32 Units = ElementBytes / sizeof(Unit);
  for (U64 I = threadInGrid(); I < Rows * Columns; I += threadsInGrid()) {
    const U64 Source = (I % Rows * Columns) + (I / Rows);
#pragma nounroll
    for (U32 U = 0; U < Units; ++U)
      reinterpret_cast<Unit *>(To)[(I * Units) + U] =
          reinterpret_cast<const Unit *>(From)[(Source * Units) + U];
  }
}

/// From has Rows rows, and To gets Columns rows.
KERNEL transpose(U8 *To, const U8 *From, U64 Rows, U64 Columns, U32 ElementBytes) {
  if ((reinterpret_cast<U64>(To) | reinterpret_cast<U64>(From) | ElementBytes) % 4 == 0)
    transposeBy<U32>(To, From, Rows, Columns, ElementBytes);
  else
    transposeBy<U8>(To, From, Rows, Columns, ElementBytes);
}

/// Holds the stream until the host has set Opened to Ticket or more, or LimitNs have passed.
KERNEL gate(const volatile U64 *Opened, U64 Ticket, U64 LimitNs) {
  const U64 Start = __nvvm_read_ptx_sreg_globaltimer();
  while (*Opened < Ticket && __nvvm_read_ptx_sreg_globaltimer() - Start < LimitNs) {
  }
}

KERNEL nothing() {}
