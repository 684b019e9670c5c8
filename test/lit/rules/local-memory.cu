// RUN: try-fixes %s local-memory --ptx byData:64:256 byLoop:64:256:12 unrolled:64:256 prints:64:256 slowPath:64:256 \
// RUN:   afterLoop:64:256 \
// RUN:   | FileCheck %s --implicit-check-not=finding --implicit-check-not=failed

#define I (blockIdx.x * blockDim.x + threadIdx.x)

// CHECK-LABEL: kernel byData
__global__ void byData(const int *in, float *out) {
  float bins[8] = {};
  // CHECK: finding local-memory line [[@LINE+7]]: bins is indexed at run time, so its 32 bytes leave
  // CHECK-NEXT: fix: visit every element of bins
  // CHECK-NOT: .local
  // CHECK: fix: move bins to a __shared__ array
  // CHECK-NOT: .local
  // CHECK: .shared .align 4 .b8 columns[8192]
  for (int k = 0; k < 100; ++k)
    bins[in[k * 16384 + I] & 7] += 1;
  out[I] = bins[0] + bins[5];
}

// CHECK-LABEL: kernel byLoop
__global__ void byLoop(float *x, int n) {
  float window[48];
  // CHECK: finding local-memory line [[@LINE+5]]
  // CHECK-NEXT: fix: give the loops over window constant bounds
  // CHECK-NOT: .local
  // CHECK: fix: move window
  for (int k = 0; k < n; ++k)
    window[k] = x[k * 16384 + I];
  for (int k = 0; k < n; ++k)
    x[k * 16384 + I] = window[n - 1 - k];
}

// Near misses.

// CHECK-LABEL: kernel unrolled
__global__ void unrolled(float *x) {
  float window[8];
  for (int k = 0; k < 8; ++k)
    window[k] = x[k * 16384 + I];
  for (int i = 0; i < 8; ++i)
    for (int k = 0; k < i; ++k)
      x[I] += window[i - k];
}
extern "C" __device__ int printf(const char *, ...);
__global__ void prints(float *x) { printf("%f %d\n", x[I], I); }
__global__ void slowPath(float *x) { x[I] = sinf(x[I]); }

// An address that an inner loop's test works out is still known after that loop.
struct Fragment {
  static constexpr int size = 8;
  float x[size];
};
__global__ void afterLoop(float *x) {
  Fragment parts[4];
  for (int i = 0; i < 4; ++i) {
    for (int t = 0; t < parts[i].size; ++t)
      parts[i].x[t] = x[t] * i;
    x[threadIdx.x + i] = parts[i].x[0] + parts[i].x[7];
  }
}
