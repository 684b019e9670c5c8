/// Stands in for the header of the same name, so that kernels run on the host, a thread at a time.
#pragma once

#define KERNEL extern "C" void
#define DEVICE static inline
#define SHARED

using U8 = unsigned char;
using U16 = unsigned short;
using U32 = unsigned;
using U64 = unsigned long long;

inline struct {
  U32 Thread, Block, Threads, Blocks;
} Running;

DEVICE U32 threadInBlock() { return Running.Thread; }
DEVICE U32 blockInGrid() { return Running.Block; }
DEVICE U32 threadsInBlock() { return Running.Threads; }
DEVICE U64 threadInGrid() { return (U64{Running.Block} * Running.Threads) + Running.Thread; }
DEVICE U64 threadsInGrid() { return U64{Running.Blocks} * Running.Threads; }

DEVICE U64 mix(U64 X) {
  X = (X ^ (X >> 31)) * 0x9e3779b97f4a7c15ULL;
  X = (X ^ (X >> 29)) * 0x9e3779b97f4a7c15ULL;
  return X ^ (X >> 32);
}

template <class T> DEVICE void addTo(T &Total, T Value) { Total += Value; }
template <class T> DEVICE void addOverWarp(T &Total, T Value) { Total += Value; }
DEVICE void raiseTo(U64 &Largest, U64 Value) { Largest = Value > Largest ? Value : Largest; }

// NOLINTNEXTLINE: The compiler's name. The clock races ahead, so that no kernel waits for it.
DEVICE U64 __nvvm_read_ptx_sreg_globaltimer() {
  static U64 Nanoseconds = 0;
  return Nanoseconds += 1'000'000'000;
}
