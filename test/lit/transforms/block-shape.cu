// RUN: try-transform --run -t block-shape --observe 4000x3000 --sizes 70x45,1x1,300x3 %s > %t
// RUN: FileCheck %s < %t

// CHECK-LABEL: kernel a_guarded
// CHECK: offer block-shape block=256: exact
// CHECK-NOT: assumes
// CHECK: + a_guarded<<<(n * m + 255) / 256, 256>>>
__global__ void a_guarded(float *x, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n)
    return;
  x[i] += i;
}

// CHECK-LABEL: kernel b_plane
// CHECK: offer block-shape block=32x8: exact
// CHECK-NOT: assumes
// CHECK: - dim3 block(8, 8);
// CHECK-NEXT: + dim3 block(32, 8);
// CHECK-NEXT: dim3 grid((n + block.x - 1) / block.x, (m + block.y - 1) / block.y);
struct Plane {
  int width, height;
  __device__ bool holds(int x, int y) const { return x < width - 1 && y < height; }
};
__global__ void b_plane(float *cells, Plane plane) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x, y = threadIdx.y + blockDim.y * blockIdx.y;
  if (plane.holds(x, y))
    cells[y * plane.width + x] += x - y;
}

// Larger blocks would run past the old grid's end.
// CHECK-LABEL: kernel c_unguarded
// CHECK: offer block-shape block=256: exact
// CHECK: +__global__ void c_unguarded(float *x, int threadCount) {
// CHECK: + if (blockIdx.x * blockDim.x + threadIdx.x >= unsigned(threadCount))
// CHECK: + c_unguarded<<<(m + 7) / 8, 256>>>({{.*}}, m * 32);
__global__ void c_unguarded(float *x) { x[blockIdx.x * blockDim.x + threadIdx.x] += 1; }

// The bounds check lies past the grid's end, so it does not stop the new threads.
// CHECK-LABEL: kernel d_partial
// CHECK: offer block-shape block=256: exact
// CHECK: + if (blockIdx.x * blockDim.x + threadIdx.x >= unsigned(threadCount))
__global__ void d_partial(float *x, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n)
    x[i] += 1;
}

// CHECK-LABEL: kernel e_row
// CHECK: offer block-shape block=256: exact
// CHECK-NOT: assumes
// CHECK: + e_row<<<m, 256>>>
__global__ void e_row(float *x, int n) {
  for (int i = threadIdx.x; i < n; i += blockDim.x)
    x[blockIdx.x * n + i] *= 2;
}

// CHECK-LABEL: kernel f_tree
// CHECK: offer block-shape block=256: rounding
// CHECK: assumes: the kernel is written for any size of block
// CHECK: - const int threads = 64;
// CHECK-NEXT: + const int threads = 256;
// CHECK-NEXT: f_tree<<<3, threads, threads * sizeof(float)>>>
__global__ void f_tree(const float *x, float *sums, int n) {
  extern __shared__ float partial[];
  float sum = 0;
  for (int i = threadIdx.x; i < n; i += blockDim.x)
    sum += x[blockIdx.x * n + i];
  partial[threadIdx.x] = sum;
  for (int half = blockDim.x / 2; half > 0; half /= 2) {
    __syncthreads();
    if (threadIdx.x < half)
      partial[threadIdx.x] += partial[threadIdx.x + half];
  }
  if (threadIdx.x == 0)
    sums[blockIdx.x] = partial[0];
}

// CHECK-LABEL: kernel g_items
// CHECK: offer block-shape block=252: exact
// CHECK: + g_items<<<(m + 41) / 42, 252>>>({{.*}}, 6, 42, m * 6);
__global__ void g_items(float *x, int points, int itemsPerBlock) {
  int item = blockIdx.x * itemsPerBlock + threadIdx.x / points;
  x[item * points + threadIdx.x % points] += item;
}

// CHECK-LABEL: kernel h_fixed
// CHECK-NOT: offer
// CHECK: refusal {{.*}} never reads blockDim.x
__global__ void h_fixed(float *x) { x[blockIdx.x * 64 + threadIdx.x] += 1; }

// CHECK-LABEL: kernel i_per_block
// CHECK-NOT: offer
// CHECK: refusal {{.*}} it keeps a result for each block
__global__ void i_per_block(const int *x, int *counts, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n)
    atomicAdd(&counts[blockIdx.x], x[i]);
}

// CHECK-LABEL: kernel j_small_array
// CHECK: refusal block-shape block={{[0-9]+}}: its shared array stage is sized for the present block
__global__ void j_small_array(float *x, int n) {
  __shared__ float stage[64];
  for (int base = 0; base < n; base += blockDim.x) {
    stage[threadIdx.x] = base + threadIdx.x;
    __syncthreads();
    if (base + threadIdx.x < n)
      x[base + threadIdx.x] += stage[threadIdx.x];
  }
}

// CHECK-LABEL: kernel k_first_column
// CHECK: offer block-shape block=1x{{[0-9]+}}: exact
// CHECK: run: passed
__global__ void k_first_column(const int *x, int *sums, int *marks, int n) {
  for (int row = blockIdx.y * blockDim.y + threadIdx.y; row < n; row += gridDim.y * blockDim.y) {
    marks[row] = row;
    if (threadIdx.x == 0)
      atomicAdd(&sums[row], x[row]);
  }
}

// CHECK-LABEL: kernel l_every_column_counts
// CHECK-NOT: offer block-shape block=1x
__global__ void l_every_column_counts(int *sums, int *marks, int n) {
  for (int row = blockIdx.y * blockDim.y + threadIdx.y; row < n; row += gridDim.y * blockDim.y) {
    atomicAdd(&sums[row], 1);
    if (threadIdx.x == 0)
      marks[row] = row;
  }
}

// CHECK-LABEL: kernel m_named_size
// CHECK: offer block-shape
// CHECK: run: passed
// CHECK: + m_named_size<<<{{.*}}CELLS
#define CELLS 1000
__global__ void m_named_size(float *x) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < CELLS)
    x[i] += i;
}

// CHECK-LABEL: kernel n_items_in_helper
// CHECK: offer block-shape block=252: exact
// CHECK: run: passed
__device__ void addItem(float *x, int width, int count) {
  int item = blockIdx.x * count + threadIdx.x / width;
  for (int k = 0; k < width; ++k)
    x[item * width + threadIdx.x % width] += k;
}
__global__ void n_items_in_helper(float *x, int points, int itemsPerBlock) {
  addItem(x, points, itemsPerBlock);
}

void runAll(int n, int m) {
  m_named_size<<<(CELLS + 255) / 256, 256>>>(buffer<float>(CELLS));
  k_first_column<<<1, dim3(8, 4)>>>(buffer<int>(n), zeros<int>(n), zeros<int>(n), n);
  l_every_column_counts<<<1, dim3(8, 4)>>>(zeros<int>(n), zeros<int>(n), n);
  a_guarded<<<(n * m + 31) / 32, 32>>>(buffer<float>(n * m), n * m);
  dim3 block(8, 8);
  dim3 grid((n + block.x - 1) / block.x, (m + block.y - 1) / block.y);
  b_plane<<<grid, block>>>(buffer<float>(n * m), Plane{n, m});
  c_unguarded<<<m, 32>>>(buffer<float>(m * 32));
  d_partial<<<m, 32>>>(buffer<float>(m * 64), m * 64);
  e_row<<<m, 32>>>(buffer<float>(n * m), n);
  const int threads = 64;
  f_tree<<<3, threads, threads * sizeof(float)>>>(buffer<float>(3 * n), zeros<float>(3), n);
  g_items<<<m, 6>>>(buffer<float>(m * 6), 6, 1);
  n_items_in_helper<<<m, 6>>>(buffer<float>(m * 6), 6, 1);
  h_fixed<<<m, 64>>>(buffer<float>(m * 64));
  i_per_block<<<(n + 63) / 64, 64>>>(buffer<int>(n), zeros<int>((n + 63) / 64), n);
  j_small_array<<<1, 64>>>(buffer<float>(n), n);
}
