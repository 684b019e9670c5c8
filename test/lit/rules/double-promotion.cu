// RUN: %warn %s 2>&1 | FileCheck %s --implicit-check-not=warning:
#include <cmath>

__global__ void literal(float *x) {
  // CHECK: :[[@LINE+2]]:17: warning: 0.1 is a double, so this float expression is computed in double [gpuopt-double-promotion]
  // CHECK-NEXT: note: compute in float, by writing 0.1f (it changes the rounding;
  x[0] = x[1] * 0.1;
  // CHECK: :[[@LINE+1]]:11: warning: 0.3 is a double
  x[2] += 0.3 * x[3];
}

__device__ float angle(float degrees) {
  // CHECK: :[[@LINE+1]]:{{[0-9]+}}: warning: M_PI is a double
  return sin(degrees * M_PI / 180);
}
__global__ void library(float *x) { x[0] = angle(x[0]); }

// Once, though two instances have it and a third means double.
template <class T, int N> __global__ void instances(T *x) {
  // CHECK: :[[@LINE+1]]:{{[0-9]+}}: warning: 1.7 is a double
  x[N] = x[N] * 1.7;
}
template __global__ void instances<float, 0>(float *);
template __global__ void instances<float, 1>(float *);
template __global__ void instances<double, 0>(double *);

// Near misses.

__global__ void meansDouble(const float *x, double *total, float *out) {
  double sum = 0;
  for (int i = 0; i < 100; ++i)
    sum += x[i] * 0.1;
  *total = sum;
  *out = sum * 0.3;
}

__global__ void casts(float *x) {
  x[0] = (double)x[1] * 0.1;
  x[2] = static_cast<float>(x[3] * 0.1);
  x[4] = x[5] * (float)0.1;
}

__global__ void folded(float *x) {
  x[0] = 1.0 / 3.0;
  x[1] = x[2] * 0.5;
  x[3] = x[4] > 0.0 ? sqrt(x[4]) : 1.0f;
}

__global__ void beyondFloat(float *x) { x[0] = x[1] * 1e-50 * x[2]; }

__host__ __device__ float neverOnDevice(float x) { return x * 0.1; }
float onHost(float x) { return x * 0.1; }
