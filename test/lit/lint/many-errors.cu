// Clang rejects this cast in the host's code, and then each use of `rows`. The kernel is still read.
// RUN: %exits 1 gpuopt lint %s 2>&1 | FileCheck %s
// CHECK: [gpuopt-double-promotion]
// CHECK: in 1 kernel of 1 file

#define TEN(use) use use use use use use use use use use

__global__ void damp(float *v) { v[threadIdx.x] = v[threadIdx.x] * 0.3 + 0.1; }

void clear(void *memory, int n, float *v) {
  double(*rows)[n] = (double(*)[n])memory;
  TEN(TEN(rows[0][0] = 0; rows[1][0] = 0;))
  damp<<<1, 32>>>(v);
}
