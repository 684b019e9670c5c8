// A kernel may start by staging data in shared memory.
//
// RUN: try-transform --run -t split-loops -p lanes=32 --observe 2000x500 --sizes 70x45,1x1 %s \
// RUN:   | grep -v '^ //' | FileCheck %s

// CHECK-LABEL: kernel a_staged
// CHECK: offer split-loops lanes=32: exact
// CHECK: run: passed
// CHECK: __syncthreads();
// CHECK: + const int lane =
__global__ void a_staged(const int *weights, int *rows, int n, int m) {
  extern __shared__ int staged[];
  const int thread = threadIdx.x;
  for (int i = thread; i < m; i += blockDim.x)
    staged[i] = weights[i];
  __syncthreads();
  const int row = blockIdx.x * blockDim.x + threadIdx.x;
  if (row >= n)
    return;
  for (int i = 0; i < m; ++i)
    rows[row * m + i] *= staged[i];
}

// CHECK-LABEL: kernel b_one_each
// CHECK-NOT: offer
__global__ void b_one_each(const int *weights, int *rows, int n, int m) {
  __shared__ int staged[64];
  staged[threadIdx.x] = weights[threadIdx.x];
  __syncthreads();
  const int row = blockIdx.x * blockDim.x + threadIdx.x;
  for (int i = 0; i < m; ++i)
    if (row < n)
      rows[row * m + i] *= staged[i % 64];
}

__global__ void c_row_from_before(const int *weights, int *rows, int n, int m) {
  extern __shared__ int staged[];
  const int row = blockIdx.x * blockDim.x + threadIdx.x;
  for (int i = threadIdx.x; i < m; i += blockDim.x)
    staged[i] = weights[i];
  __syncthreads();
  for (int i = 0; i < m; ++i)
    if (row < n)
      rows[row * m + i] *= staged[i];
}

__global__ void d_own_to_each_block(const int *weights, int *rows, int n, int m) {
  extern __shared__ int staged[];
  for (int i = threadIdx.x; i < m; i += blockDim.x)
    staged[i] = weights[i] + blockIdx.x;
  __syncthreads();
  const int row = blockIdx.x * blockDim.x + threadIdx.x;
  for (int i = 0; i < m; ++i)
    if (row < n)
      rows[row * m + i] *= staged[i];
}

void runAll(int n, int m) {
  const int blocks = (n + 63) / 64, bytes = m * sizeof(int);
  a_staged<<<blocks, 64, bytes>>>(buffer<int>(m), buffer<int>(n * m), n, m);
  b_one_each<<<blocks, 64>>>(buffer<int>(64), buffer<int>(n * m), n, m);
  c_row_from_before<<<blocks, 64, bytes>>>(buffer<int>(m), buffer<int>(n * m), n, m);
  d_own_to_each_block<<<blocks, 64, bytes>>>(buffer<int>(m), buffer<int>(n * m), n, m);
}
