// RUN: try-transform -t drop-shared --run --sizes 3x1,1x1 %s | FileCheck %s

constexpr int Block = 64, Radius = 2;

// CHECK-LABEL: kernel window
// CHECK: offer drop-shared tile=tile: exact
// CHECK: run: passed
// CHECK: - __syncthreads();
// CHECK: + const float *tile = in + global - local;
__global__ void window(const float *in, float *out) {
  __shared__ float tile[Block + Radius];
  const int global = blockIdx.x * Block + threadIdx.x, local = threadIdx.x;
  tile[local] = in[global];
  if (threadIdx.x < Radius)
    tile[local + Block] = in[global + Block];
  __syncthreads();
  out[global] = tile[local] + tile[local + Radius];
}

// Only the last barrier stands between different threads.
// CHECK-LABEL: kernel ownSlots
// CHECK: offer drop-shared barriers=idle: exact
// CHECK-NEXT: advice: drop the barrier on line [[@LINE+6]]: no
// CHECK: run: passed
__global__ void ownSlots(const float *in, float *out) {
  __shared__ float slots[Block];
  const int own = threadIdx.y * blockDim.x + threadIdx.x;
  slots[own] = 1;
  __syncthreads();
  slots[own] += in[own];
  __syncthreads();
  out[own] = slots[Block - 1 - own];
}

// CHECK-LABEL: kernel oneWarp
// CHECK: offer drop-shared barriers=warp: exact
// CHECK: run: passed
// CHECK: + __syncwarp();
__global__ void oneWarp(float *x) {
  __shared__ float row[16];
  row[threadIdx.x] = 2 * x[threadIdx.x];
  __syncthreads();
  x[threadIdx.x] = row[15 - threadIdx.x];
}

// Near misses.

// CHECK-LABEL: kernel inPlace
// CHECK-NOT: offer
__global__ void inPlace(float *x) {
  __shared__ float tile[Block];
  tile[threadIdx.x] = x[threadIdx.x];
  __syncthreads();
  x[threadIdx.x] = tile[Block - 1 - threadIdx.x];
}

// CHECK-LABEL: kernel reorders
// CHECK-NOT: offer
__global__ void reorders(const float *in, float *out) {
  __shared__ float tile[Block];
  tile[Block - 1 - threadIdx.x] = in[threadIdx.x];
  __syncthreads();
  out[threadIdx.x] = tile[threadIdx.x];
}

// Threads that differ in y share a slot.
// CHECK-LABEL: kernel sharedSlots
// CHECK-NOT: offer
__global__ void sharedSlots(float *out) {
  __shared__ float slots[Block];
  if (threadIdx.y == 0)
    slots[threadIdx.x] = 1;
  __syncthreads();
  out[threadIdx.y * 32 + threadIdx.x] = slots[threadIdx.x];
}

void runAll(int n, int) {
  window<<<n, Block>>>(buffer<float>(n * Block + Radius), zeros<float>(n * Block));
  ownSlots<<<1, dim3(16, 4)>>>(buffer<float>(Block), zeros<float>(Block));
  oneWarp<<<1, 16>>>(buffer<float>(16));
  inPlace<<<1, Block>>>(buffer<float>(Block));
  reorders<<<1, Block>>>(buffer<float>(Block), zeros<float>(Block));
  sharedSlots<<<1, dim3(32, 2)>>>(zeros<float>(Block));
}
