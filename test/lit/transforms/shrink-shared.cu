// RUN: try-transform --run -t shrink-shared --observe 4000x3000 --sizes 70x5,1x1 %s | FileCheck %s
// RUN: try-transform --run -t shrink-shared -k b_array --seen %S/Inputs/large-array-launch.json \
// RUN:   --sizes 70x5 %s | FileCheck %s --check-prefix=ARRAY

// CHECK-LABEL: kernel a_halo
// CHECK: offer shrink-shared array=tile: exact
// CHECK-NOT: assumes
// CHECK: + a_halo<<<(n * m + 63) / 64, 64, (radius * 2 + 64) * 4>>>
__global__ void a_halo(const float *x, float *y, int n, int radius) {
  extern __shared__ float tile[];
  int first = blockIdx.x * blockDim.x, i = first + threadIdx.x;
  for (int j = threadIdx.x; j < blockDim.x + 2 * radius; j += blockDim.x)
    tile[j] = x[min(max(first + j - radius, 0), n - 1)];
  __syncthreads();
  if (i < n)
    for (int j = 0; j <= 2 * radius; ++j)
      y[i] += tile[threadIdx.x + j];
}

// ARRAY: + __shared__ float stage[65];
__global__ void b_array(float *x) {
  __shared__ float stage[8192];
  stage[threadIdx.x + 1] = x[blockIdx.x * 64 + threadIdx.x];
  __syncthreads();
  if (threadIdx.x > 0)
    x[blockIdx.x * 64 + threadIdx.x] += stage[threadIdx.x];
}

// CHECK-LABEL: kernel c_indirect
// CHECK-NEXT: refusal {{.*}} does not show how far line {{[0-9]+}} reaches into bins
__global__ void c_indirect(const int *keys) {
  extern __shared__ int bins[];
  bins[keys[threadIdx.x]] = 1;
}

// CHECK-LABEL: kernel d_reversed
// CHECK: run: passed
// CHECK: + d_reversed<<<m, 64, 256>>>
__global__ void d_reversed(float *x) {
  extern __shared__ float tile[];
  tile[threadIdx.x] = x[blockIdx.x * 64 + threadIdx.x];
  __syncthreads();
  x[blockIdx.x * 64 + threadIdx.x] = tile[blockDim.x - 1 - threadIdx.x];
}

void runAll(int n, int m) {
  d_reversed<<<m, 64, 48 * 1024>>>(buffer<float>(64 * m));
  int radius = n % 5;
  a_halo<<<(n * m + 63) / 64, 64, 48 * 1024>>>(buffer<float>(n * m), zeros<float>(n * m), n * m, radius);
  b_array<<<m, 64>>>(buffer<float>(64 * m));
  c_indirect<<<m, 1, 48 * 1024>>>(buffer<int>(1, 0, 100));
}
