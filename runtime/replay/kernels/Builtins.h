/// What the worker's kernels need of CUDA C++, without the toolkit's slow headers.
#pragma once

#define KERNEL extern "C" __attribute__((global)) void
#define DEVICE static __attribute__((device, always_inline)) inline
#define SHARED __attribute__((shared))

using U8 = unsigned char;
using U16 = unsigned short;
using U32 = unsigned;
using U64 = unsigned long long;

DEVICE U32 threadInBlock() { return __nvvm_read_ptx_sreg_tid_x(); }
DEVICE U32 blockInGrid() { return __nvvm_read_ptx_sreg_ctaid_x(); }
DEVICE U32 threadsInBlock() { return __nvvm_read_ptx_sreg_ntid_x(); }
DEVICE U32 blocksInGrid() { return __nvvm_read_ptx_sreg_nctaid_x(); }
DEVICE U64 threadInGrid() { return U64{blockInGrid()} * threadsInBlock() + threadInBlock(); }
DEVICE U64 threadsInGrid() { return U64{blocksInGrid()} * threadsInBlock(); }

/// SplitMix64's finaliser: a one-to-one map in which each input bit reaches every output bit.
DEVICE U64 mix(U64 X) {
  X = (X ^ (X >> 30)) * 0xbf58476d1ce4e5b9ULL;
  X = (X ^ (X >> 27)) * 0x94d049bb133111ebULL;
  return X ^ (X >> 31);
}

template <class T> DEVICE T sumOverWarp(T Value) {
  using Halves = int __attribute__((ext_vector_type(2)));
  for (int Distance = 16; Distance > 0; Distance /= 2) {
    const auto Mine = __builtin_bit_cast(Halves, Value);
    const Halves Other = {__nvvm_shfl_sync_bfly_i32(~0U, Mine.x, Distance, 31),
                          __nvvm_shfl_sync_bfly_i32(~0U, Mine.y, Distance, 31)};
    Value += __builtin_bit_cast(T, Other);
  }
  return Value;
}

DEVICE void addTo(U64 &Total, U64 Value) {
  __nvvm_atom_add_gen_ll(reinterpret_cast<long long *>(&Total), static_cast<long long>(Value));
}
DEVICE void addTo(double &Total, double Value) { __nvvm_atom_add_gen_d(&Total, Value); }

/// All lanes have to call it.
template <class T> DEVICE void addOverWarp(T &Total, T Value) {
  Value = sumOverWarp(Value);
  if (threadInBlock() % 32 == 0 && Value != 0)
    addTo(Total, Value);
}

DEVICE void raiseTo(U64 &Largest, U64 Value) {
  if (Value > *static_cast<volatile U64 *>(&Largest))
    __nvvm_atom_max_gen_ull(&Largest, Value);
}
