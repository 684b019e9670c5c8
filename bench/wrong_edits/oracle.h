// What the versions of a pair need to be built into one program with oracle.cu.
#pragma once

#include "pair.h"

using Version = int (*)(int, char **);
extern const Version Versions[]; ///< The original, its edits, and null.
extern const bool TakesSigns;

extern int Setting; ///< Which of its three sets of sizes and scalars a version is to use.
template <class T> T pick(T First, T Second, T Third) {
  return Setting == 0 ? First : Setting == 1 ? Second : Third;
}

/// Holds back about half of the warps, so that a race between warps shows.
__device__ inline void skew(unsigned Line) {
  const unsigned Warp = ((threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x) / 32;
  unsigned Lot = (Warp + 37 * Line + 1009 * (blockIdx.x + 31 * blockIdx.y)) * 2654435761U;
  Lot = (Lot ^ Lot >> 15) * 2246822519U;
  if (Lot >> 31)
    __nanosleep(20000);
}
#define __syncthreads() (__syncthreads(), skew(__LINE__))
