// How a library lays out its own shared memory is not the user's to mend.
// RUN: rm -rf %t && mkdir %t && sed -n 's,^// HEADER: ,,p' %s > %t/exchange.h
// RUN: gpuopt lint %s --all -- -isystem %t | count 0
// RUN: %exits 1 gpuopt lint %s -- -I %t | grep 'exchange.h:.*gpuopt-bank-conflict'
// HEADER: struct Storage { float cells[256 * 32]; };
// HEADER: inline __device__ float exchange(Storage &own, float value) {
// HEADER:   own.cells[threadIdx.x * 32] = value;
// HEADER:   __syncthreads();
// HEADER:   return own.cells[(255 - threadIdx.x) * 32];
// HEADER: }
#include <exchange.h>

__global__ void reverse(float *x) {
  __shared__ Storage own;
  x[threadIdx.x] = exchange(own, x[threadIdx.x]);
}
