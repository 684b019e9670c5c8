// Padding and unrolling keep the results, so they need no --unsafe. __restrict__ does.
// RUN: %copy
// RUN: gpuopt fix a.cu >said && FileCheck %s <a.cu && FileCheck %s --check-prefix=SAID <said
// RUN: not grep __restrict__ a.cu
// RUN: gpuopt fix --unsafe a.cu && FileCheck %s --check-prefix=UNSAFE <a.cu
// RUN: $CUDA_HOME/bin/nvcc -arch=sm_90 -ptx a.cu && FileCheck %s --check-prefix=PTX <a.ptx
// PTX: tile[4224]
#define TILE 32
#define SHIFTED 1 << 5

#define TURN(t) t[threadIdx.y][threadIdx.x] = v[threadIdx.x]; __syncthreads(); v[threadIdx.x] = t[threadIdx.x][threadIdx.y]

// CHECK: __shared__ float tile[TILE][TILE + 1], other[32][(SHIFTED) + 1];
__global__ void named(float *v) {
  __shared__ float tile[TILE][TILE], other[32][SHIFTED];
  TURN(tile);
  TURN(other);
}

// CHECK: __shared__ T cells[N][N + 1];
template <class T, int N> __device__ void helper(T *v) {
  __shared__ T cells[N][N];
  TURN(cells);
}
__global__ void helped(float *v) { helper<float, 32>(v); }

// CHECK: __shared__ float flat[32][32];
// SAID-DAG: takes the address of an element of flat
__global__ void flattened(float *v) {
  __shared__ float flat[32][32];
  (&flat[0][0])[threadIdx.y * 32 + threadIdx.x] = v[threadIdx.x];
  __syncthreads();
  v[threadIdx.x] = flat[threadIdx.x][threadIdx.y];
}

// CHECK: #pragma unroll // why
// CHECK-NEXT: for (int k = 0; k < 8; ++k)
// CHECK: #pragma unroll{{$}}
// CHECK-NEXT: for (int k = 0; k < 8; ++k)
__global__ void rolled(float *v) {
  float window[8];
#pragma unroll 1 // why
  for (int k = 0; k < 8; ++k)
    window[k] = v[k * 256 + threadIdx.x];
  for (int k = 0; k < 8; ++k)
    v[k * 256 + threadIdx.x] = window[7 - k];
}

// CHECK: for (int k = 0; k < 8; ++k) {
// CHECK-NEXT: if (k >= n)
__global__ void bounded(float *v, int n) {
  float window[8];
  for (int k = 0; k < n; ++k)
    window[k] = v[k * 256 + threadIdx.x];
  for (int k = 0; k < n; ++k)
    v[k * 256 + threadIdx.x] = window[k] * window[0];
}

// SAID-DAG: it assumes that in and out never overlap
// UNSAFE: void aliased(const float *__restrict__ in, float *__restrict__ out, float *unused, int n)
__global__ void aliased(const float *in, float out[], float *unused, int n) {
  for (int k = 0; k < n; ++k)
    out[threadIdx.x] += in[k];
}
