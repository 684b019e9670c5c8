// Where it may matter which thread does what, no axes are swapped without a run.
// RUN: %copy
// RUN: gpuopt fix a.cu -- -rdc=true | FileCheck %s --implicit-check-not=fixed:
// RUN: FileCheck %s --check-prefix=GRID <a.cu

// CHECK: a block's threads work together
__global__ void sharing(const float *in, float *out, int n) {
  int r = blockIdx.x * blockDim.x + threadIdx.x, c = blockIdx.y * blockDim.y + threadIdx.y;
  __shared__ float tile[32][9];
  tile[r % 32][c % 8] = in[r * n + c];
  __syncthreads();
  out[r * n + c] = tile[r % 32][c % 8] - tile[r % 32][0];
}

// CHECK: the lanes of a warp work together
__global__ void shuffling(float *v, int n) {
  int r = blockIdx.x * blockDim.x + threadIdx.x, c = blockIdx.y * blockDim.y + threadIdx.y;
  v[r * n + c] = __shfl_xor_sync(~0U, v[r * n + c], 1);
}

// CHECK: atomics of the block's scope
__global__ void counting(const int *v, int *counts, int n) {
  int r = blockIdx.x * blockDim.x + threadIdx.x, c = blockIdx.y * blockDim.y + threadIdx.y;
  atomicAdd_block(&counts[v[r * n + c]], 1);
}

// CHECK: needs --unsafe{{.*}} it changes the rounding
__global__ void summing(const int *v, float *sums, int n) {
  int r = blockIdx.x * blockDim.x + threadIdx.x, c = blockIdx.y * blockDim.y + threadIdx.y;
  atomicAdd(&sums[v[r * n + c]], 0.1f * r);
}

// CHECK: a call that cannot be followed
__device__ float elsewhere();
__global__ void calling(float *v, int n) {
  int r = blockIdx.x * blockDim.x + threadIdx.x, c = blockIdx.y * blockDim.y + threadIdx.y;
  v[r * n + c] = elsewhere();
}

// CHECK: a default value reads the thread's indices
__device__ int rowOf(int thread = threadIdx.y) { return thread; }
__global__ void defaulting(float *v, int n) {
  int r = blockIdx.x * blockDim.x + threadIdx.x, c = blockIdx.y * blockDim.y + threadIdx.y;
  v[r * n + c] = rowOf();
}

// These two keep their grids, which could not be turned.
// CHECK: fixed: {{.*}} the block's shape
// GRID: clustered<<<grid,
__global__ void __cluster_dims__(4, 1, 1) clustered(float *v, int n) {
  int r = blockIdx.x * blockDim.x + threadIdx.x, c = blockIdx.y * blockDim.y + threadIdx.y;
  v[r * n + c] = 1;
}

// CHECK: fixed: {{.*}} the block's shape
// GRID: tall<<<dim3(100000, 2),
__global__ void tall(float *v, int n) {
  int r = blockIdx.x * blockDim.x + threadIdx.x, c = blockIdx.y * blockDim.y + threadIdx.y;
  v[r * n + c] = 2;
}

void launch(float *v, int *keys) {
  const dim3 grid(4, 6), block(32, 8);
  sharing<<<grid, block>>>(v, v + 65536, 48);
  shuffling<<<grid, block>>>(v, 48);
  counting<<<grid, block>>>(keys, keys + 65536, 48);
  summing<<<grid, block>>>(keys, v, 48);
  calling<<<grid, block>>>(v, 48);
  defaulting<<<grid, block>>>(v, 48);
  clustered<<<grid, dim3(16, 16)>>>(v, 96);
  tall<<<dim3(100000, 2), dim3(32, 32)>>>(v, 64);
}
