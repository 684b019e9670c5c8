// A library's header is a library's also when it is read with a repair, and through a link.
// RUN: rm -rf %t && mkdir -p %t/real && ln -s real %t/link
// RUN: sed -n 's|^// HEADER: ||p' %s >%t/real/pair.h
// RUN: gpuopt estimate %s --gpu h200 --compiler nvcc --format json -- -isystem %t/link >%t/report
// RUN: FileCheck %s --implicit-check-not=pair.h <%t/report
// CHECK: "instruction_share"

// HEADER: struct Raw { int bits; };
// HEADER: struct Pair {
// HEADER:   int bits;
// HEADER:   Pair() = default;
// HEADER:   __device__ Pair &operator=(const Pair &other) { bits = other.bits * 3; return *this; }
// HEADER:   __device__ Pair &operator=(const Raw &other) { bits = other.bits; return *this; }
// HEADER: };
#include <pair.h>

__global__ void copy(const Pair *in, Pair *out) {
  out[threadIdx.x] = in[threadIdx.x];
  out[threadIdx.x + 64] = {};
}

void start(Pair *pairs) { copy<<<100, 64>>>(pairs, pairs); }
