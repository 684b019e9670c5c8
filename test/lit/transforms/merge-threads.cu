// RUN: try-transform -t merge-threads -p 'factor=4' --run --unseen --sizes 70x45,1x1,33x7 %s \
// RUN:   | grep -v '^ //' | FileCheck %s

// CHECK-LABEL: kernel a_transpose
// CHECK: offer merge-threads factor=4 axis=y: exact
// CHECK: run: passed
// CHECK: +  constexpr int itemsPerThreadY = 4;
__global__ void a_transpose(const float *in, float *out, int n, int m) {
  __shared__ float tile[32][33];
  int x = blockIdx.x * 32 + threadIdx.x, y = blockIdx.y * 32 + threadIdx.y;
  if (x < n && y < m)
    tile[threadIdx.y][threadIdx.x] = in[y * n + x];
  __syncthreads();
  x = blockIdx.y * 32 + threadIdx.x;
  y = blockIdx.x * 32 + threadIdx.y;
  if (x < m && y < n)
    out[y * m + x] = tile[threadIdx.x][threadIdx.y];
}

// CHECK-LABEL: kernel b_tree
// CHECK: offer merge-threads factor=4 axis=x: exact
// CHECK: run: passed
__global__ void b_tree(const int *in, int *sums, int n) {
  __shared__ int part[256];
  const int t = threadIdx.x, i = blockIdx.x * blockDim.x + t;
  part[t] = i < n ? in[i] : 0;
  __syncthreads();
  for (int half = blockDim.x / 2; half > 0; half /= 2) {
    if (t < half)
      part[t] += part[t + half];
    __syncthreads();
  }
  if (t == 0)
    sums[blockIdx.x] = part[0];
}

// CHECK-LABEL: kernel c_no_barrier
// CHECK-NOT: offer
__global__ void c_no_barrier(float *x, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n)
    x[i] *= 2;
}

// CHECK-LABEL: kernel d_one_warp
// CHECK-NOT: offer
__global__ void d_one_warp(int *x) {
  __shared__ int copy[32];
  copy[threadIdx.x] = x[threadIdx.x];
  __syncthreads();
  x[threadIdx.x] = copy[31 - threadIdx.x];
}

void runAll(int n, int m) {
  const dim3 grid((n + 31) / 32, (m + 31) / 32), block(32, 32);
  a_transpose<<<grid, block>>>(buffer<float>(n * m), zeros<float>(n * m), n, m);
  const int blocks = (n * m + 255) / 256;
  b_tree<<<blocks, 256>>>(buffer<int>(n * m, 0, 99), zeros<int>(blocks), n * m);
  c_no_barrier<<<blocks, 256>>>(buffer<float>(n * m), n * m);
  d_one_warp<<<1, 32>>>(buffer<int>(32, 0, 99));
}
