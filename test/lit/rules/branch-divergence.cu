// RUN: try-fixes %s branch-divergence thirds:64:192 tree:64:256 scan:64:256 bounds:64:256:100 firstLane:64:256 shortSides:64:256 byWarp:64:256 onData:64:256 \
// RUN:   | FileCheck %s --implicit-check-not=finding --implicit-check-not=failed

#define I (blockIdx.x * blockDim.x + threadIdx.x)

__device__ float grow(float x, float by) {
  for (int k = 0; k < 100; ++k)
    x = x * by + 1;
  return x;
}

// CHECK-LABEL: kernel thirds
__global__ void thirds(float *x) {
  // Once for the whole chain.
  // CHECK: finding branch-divergence line [[@LINE+2]]
  // CHECK-NEXT: fix: renumber each block's threads
  if (I % 3 == 0)
    x[I] = grow(x[I], 0.1f);
  else if (I % 3 == 1)
    x[I] = grow(1, x[I]);
}

// CHECK-LABEL: kernel tree
__global__ void tree(float *x) {
  for (unsigned s = 1; s < blockDim.x; s *= 2) {
    // CHECK: finding branch-divergence line [[@LINE+2]]
    // CHECK-NEXT: fix: let the first threads do the work
    if (threadIdx.x % (2 * s) == 0)
      x[I] += x[I + s];
    __syncthreads();
  }
}

// CHECK-LABEL: kernel scan
__global__ void scan(float *x) {
  for (unsigned s = 1; s < blockDim.x; s *= 2) {
    // CHECK: finding branch-divergence line [[@LINE+2]]
    // CHECK-NEXT: advice: {{.*}} `t % m == m - 1`, take i = m * (t + 1) - 1
    if (threadIdx.x % (2 * s) == 2 * s - 1)
      x[I] += x[I - s];
    __syncthreads();
  }
}

// Near misses.

// CHECK-LABEL: kernel bounds
#define WHEN(condition) if (condition) x[I] = grow(x[I], 0.1f)
__global__ void bounds(float *x, int n) { WHEN(I > 260 && I < 270 + n); }
__global__ void firstLane(float *x) { WHEN(threadIdx.x % 32 == 0); }
__global__ void byWarp(float *x) { WHEN(I / 32 % 2 == 0); }
__global__ void onData(float *x) { WHEN(x[I] > 1); }
__global__ void shortSides(float *x) {
  if (I % 2 == 0)
    x[I] = 0;
}
