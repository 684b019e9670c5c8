// RUN: try-transform -t unroll --run --sizes 20x20,1x1,3x7 %s | FileCheck %s

// CHECK-LABEL: kernel window
// CHECK: offer unroll factor=all: exact
// CHECK: run: passed
// CHECK: +#pragma unroll
// CHECK-NEXT: for (int j = 0; j < 7; ++j)
// CHECK-NOT: offer
__global__ void window(const float *in, float *out) {
  float sum = 0;
  for (int j = 0; j < 7; ++j)
    for (int i = 0; i < 7; ++i)
      sum += in[j * 7 + i + threadIdx.x] * (i - j);
  out[threadIdx.x] = sum;
}

// CHECK-LABEL: kernel total
// CHECK: offer unroll factor=8: exact
// CHECK: run: passed
// CHECK: +#pragma unroll 8
// CHECK: offer unroll factor=16: exact
__global__ void total(const float *in, float *out, int n) {
  float sum = 0;
  if (threadIdx.x > 0) for (int k = 0; k < n; ++k) sum += in[k];
  out[threadIdx.x] = sum;
}

// Near misses.

// CHECK-LABEL: kernel leftAlone
// CHECK-NOT: offer
__global__ void leftAlone(const float *in, float *out, int n) {
  float sum = 0;
#pragma unroll 1
  for (int k = 0; k < n; ++k)
    sum += in[k];
#ifdef UNROLL
#pragma unroll
#endif
  for (int k = 0; k < n; ++k)
    sum += in[k];
  // The compiler unrolls a small loop unasked.
  for (int k = 0; k < 3; ++k)
    sum += in[k];
  // It had too few turns.
  for (int k = 0; k < n / 10; ++k)
    sum += in[k];
  out[threadIdx.x] = sum;
}

void runAll(int n, int m) {
  window<<<1, 4>>>(buffer<float>(53), zeros<float>(4));
  total<<<1, 4>>>(buffer<float>(n), zeros<float>(4), n);
  leftAlone<<<1, 4>>>(buffer<float>(n + 3), zeros<float>(4), n);
}
