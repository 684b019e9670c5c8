// RUN: try-transform -t merge-blocks -p 'factor=4' --run --unseen --sizes 70x45,1x1,333x7 %s \
// RUN:   | grep -v '^ //' | FileCheck %s

// Loads come first, a load that needs another comes in a second round, and the guard is kept.
// CHECK-LABEL: kernel a_gather
// CHECK: offer merge-blocks factor=4 axis=x: exact
// CHECK-NOT: assumes
// CHECK: run: passed
// CHECK: +  constexpr int itemsPerThread = 4;
// CHECK: loadedFrom[item] = index[i];
// CHECK: loadedOut[item] = out[i];
// CHECK: loadedTable[item] = table[from];
// CHECK: out[i] = loadedOut[item] - (loadedTable[item] + 1); // Stays beside it.
__global__ void a_gather(const int *index, const float *table, float *out, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n)
    return;
  int from = index[i];
  if (from % 3 == 0)
    return;
  out[i] -= table[from] + 1; // Stays beside it.
}

// A load does not pass its own thread's store to what may be the same buffer.
// CHECK-LABEL: kernel b_aliased
// CHECK: run: passed
// CHECK-NOT: loadedB
// CHECK: c[i] = b[i] + 1;
__global__ void b_aliased(float *a, const float *b, float *c, int n) {
  int i, x;
  i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) {
    x = i % (n / 2 + 1);
    a[i] = 2 * c[i] + x;
    c[i] = b[i] + 1;
  }
}

// Each block keeps its own tile, all share the table, and they share barriers and the atomic.
// CHECK-LABEL: kernel c_tile
// CHECK: offer merge-blocks factor=4 axis=x: exact
// CHECK: run: passed
// CHECK: __shared__ int tile[itemsPerThread][32], table[32];
// CHECK: atomicAdd(total, itemsSum);
// CHECK: offer merge-blocks factor=4 axis=x form=loop
// CHECK: run: passed
__global__ void c_tile(const int *in, int *total, int n) {
  __shared__ int tile[32], table[32];
  const int t = threadIdx.x, i = blockIdx.x * 32 + t;
  table[t] = t * t;
  tile[t] = i < n ? in[i] : 0;
  __syncthreads();
  for (int half = 16; half > 0; half /= 2) {
    if (t < half)
      tile[t] += tile[t + half] ^ table[31 - t];
    __syncthreads();
  }
  if (t == 0)
    atomicAdd(total, tile[0]);
}

// The loop is kept as one, and what the items read alike is loaded once.
// CHECK-LABEL: kernel d_product
// CHECK: offer merge-blocks factor=4 axis=x: exact
// CHECK: run: passed
// CHECK: T sum[itemsPerThread] = {};
// CHECK: const T loadedA = a[row * 5 + k];
// CHECK: offer merge-blocks factor=4 axis=y: exact
// CHECK: run: passed
template <class T> __global__ void d_product(const T *a, const T *b, T *c, int n, int m) {
  int col = blockIdx.x * blockDim.x + threadIdx.x;
  int row = blockIdx.y * blockDim.y + threadIdx.y;
  if (row < m && col < n) {
    T sum = 0;
    int k;
    for (k = 0; k < 5; k++)
      sum += a[row * 5 + k] * b[k * n + col];
    c[row * n + col] = sum;
  }
}

// The old grid's size still gives the stride, and a changed parameter starts anew for each item.
// CHECK-LABEL: kernel e_strided
// CHECK: run: passed
// CHECK: offset += numBlocks * blockDim.x
__global__ void e_strided(const float *in, float *out, float *last, int n) {
  int first = blockIdx.x * blockDim.x + threadIdx.x;
  float sum = 1;
  for (int i = first; i < n; i += gridDim.x * blockDim.x) {
    if (in[i] < 0)
      continue;
    sum += out[i] = in[i];
  }
  last += first;
  *last = sum;
}

// Threads that have returned sit out the loop, which they leave at different turns.
// CHECK-LABEL: kernel f_returns
// CHECK: run: passed
// CHECK: if (!anyActive)
__global__ void f_returns(const int *in, int *out, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n)
    return;
  int seen[2] = {0, 0}, turn = 0;
  for (int k = 0; k < 3; ++k)
    seen[k % 2] += in[(i + k) % n];
  for (; turn < 4; ++turn)
    if (in[(i + turn) % n] % 2)
      break;
  out[i] = seen[0] - seen[1] + turn;
}

__device__ int blockSum(int value) {
  __shared__ int sum;
  if (threadIdx.x == 0)
    sum = 0;
  __syncthreads();
  atomicAdd(&sum, value);
  __syncthreads();
  return sum;
}

// CHECK-LABEL: kernel g_helper
// CHECK: offer merge-blocks factor=4 axis=x form=loop
// CHECK: run: passed
// CHECK: if (item > 0)
// CHECK-NEXT: __syncthreads();
__global__ void g_helper(int *data) {
  data += blockIdx.x * blockDim.x;
  data[threadIdx.x] = blockSum(data[threadIdx.x]) + gridDim.x;
}

void runAll(int n, int m) {
  const int blocks = (n + 31) / 32;
  a_gather<<<blocks, 32>>>(buffer<int>(n, 0, m - 1), buffer<float>(m), buffer<float>(n), n);
  float *both = buffer<float>(n);
  b_aliased<<<blocks, 32>>>(both, both, buffer<float>(n), n);
  c_tile<<<blocks, 32>>>(buffer<int>(n, 0, 99), zeros<int>(1), n);
  dim3 grid((n + 15) / 16, (m + 3) / 4), block(16, 4);
  d_product<<<grid, block>>>(buffer<float>(m * 5), buffer<float>(n * 5), zeros<float>(n * m), n, m);
  d_product<<<grid, block>>>(buffer<double>(m * 5), buffer<double>(n * 5), zeros<double>(n * m), n, m);
  e_strided<<<5, 32>>>(buffer<float>(n, -1, 1), zeros<float>(n), zeros<float>(160), n);
  f_returns<<<blocks, 32>>>(buffer<int>(n, 0, 99), zeros<int>(n), n);
  g_helper<<<blocks, 32>>>(buffer<int>(blocks * 32, 0, 99));
}
