// RUN: try-rule %s invariant-work | FileCheck %s --implicit-check-not=finding

#define I (blockIdx.x * blockDim.x + threadIdx.x)

#define SUM(term) float sum = x[I]; for (int k = 0; k < n; ++k) sum = sum * 0.5f + (term); x[I] = sum

// CHECK: finding line [[@LINE+2]]: expf is computed again for the same arguments
// CHECK-NEXT: leads to invariant-work
__global__ void sameInBlock(float *x, float rate, int n) { SUM(expf(-rate * k)); }
// CHECK: finding line [[@LINE+1]]: each turn divides by the same value
__global__ void sameDivisor(float *x, float rate, int n) { SUM(sum / rate); }

// Near misses.

__global__ void ownArgument(float *x, float rate, int n) { SUM(expf(-rate * k * threadIdx.x)); }
__global__ void newDivisor(float *x, float rate, int n) { SUM(rate / sum); }
__global__ void once(float *x, float rate, int n) {
  const float decay = expf(-rate);
  SUM(decay);
}

void launch(float *x) {
  sameInBlock<<<4096, 256>>>(x, 0.01f, 200);
  sameDivisor<<<4096, 256>>>(x, 3, 200);
  ownArgument<<<4096, 256>>>(x, 0.0001f, 200);
  newDivisor<<<4096, 256>>>(x, 3, 200);
  once<<<4096, 256>>>(x, 0.01f, 200);
}
