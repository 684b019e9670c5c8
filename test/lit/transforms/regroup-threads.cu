// RUN: try-transform -t regroup-threads --run --sizes 70x45,1x1,33x8 %s | grep -v '^ // ' | FileCheck %s
// RUN: try-transform -t regroup-threads --then regroup-threads --light --no-diff %s \
// RUN:   | FileCheck %s --check-prefix=AGAIN
// AGAIN-NOT: + regroup-threads

__device__ float settle(float x, float rate) {
  for (int s = 0; s < 5; ++s) x += rate * (1 - x);
  return x;
}

// Any width of block must be permuted, also one that the period does not divide.
// CHECK-LABEL: kernel species
// CHECK: offer regroup-threads period=3: exact
// CHECK: +  const unsigned regrouped = {{regrouped}}Index<3>();
// CHECK: +  const int i = blockIdx.x * blockDim.x + regrouped;
__global__ void species(float *a, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  const int kind = i % 3;
  switch (kind) {
  case 0: a[i] = settle(a[i], 0.1f); break;
  case 1: a[i] = settle(a[i], 0.2f); break;
  default: a[i] = -a[i];
  }
}
void runSpecies(int n, int m) { species<<<(n + m - 1) / m, m>>>(buffer<float>(n), n); }

// CHECK-LABEL: kernel colours
// CHECK: +  const uint2 regrouped = {{regrouped}}Place<2, 1>();
__global__ void colours(float *a, int nx, int ny) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x < nx && y < ny)
    a[y * nx + x] = (x + y) & 1 ? settle(a[y * nx + x], 0.1f) : settle(-a[y * nx + x], 0.3f);
}
void runColours(int n, int m) {
  colours<<<dim3((n + m - 1) / m, (m + 2) / 3), dim3(m, 3)>>>(buffer<float>(n * m), n, m);
}

// CHECK-LABEL: kernel shuffles
// CHECK-NEXT: refusal regroup-threads: it may rely on which threads share a warp
__global__ void shuffles(float *a) {
  float x = a[threadIdx.x];
  if (threadIdx.x % 2) x = settle(x, 0.1f);
  a[threadIdx.x] = __shfl_xor_sync(~0u, x, 1);
}

// Data, and a remainder that whole warps share, have no pattern to follow.
// CHECK-LABEL: kernel patternless
// CHECK-NOT: offer
__global__ void patternless(float *a, const int *kinds) {
  if (kinds[threadIdx.x] % 2) a[threadIdx.x] = settle(1, 0.1f);
  if (threadIdx.x / 32 % 2) a[threadIdx.x] = settle(2, 0.1f);
}
