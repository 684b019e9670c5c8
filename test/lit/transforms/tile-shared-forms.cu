// Kernels whose plane or loop has to be found first.
// RUN: try-transform --run -t tile-shared -p outputs=4x4 --lead unshared-reuse --observe 512x512 \
// RUN:   --sizes 67x35,1x1,3x5 %s | FileCheck %s

// One number is taken apart into a row and a column. The launch leaves the last elements out.
// CHECK-LABEL: kernel flat
// CHECK-NEXT: offer tile-shared outputs=4x4
// CHECK: assumes: m is at most 4194240
// CHECK: run: passed
__global__ void flat(const float *a, const float *b, float *c, int n, int m) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n * m)
    return;
  int row = i / m, column = i - row * m;
  float sum = 0;
  for (int k = 0; k < m; ++k)
    sum += a[row * m + k] * b[k * m + column];
  c[i] = sum;
}

void runFlat(int n, int m) {
  flat<<<n * m / 40 + 1, 32>>>(buffer<float>(n * m), buffer<float>(m * m), buffer<float>(n * m), n,
                               m);
}

// Further digits choose a layer, and a side branch ends the work of some outputs.
// CHECK-LABEL: kernel scores
// CHECK-NEXT: offer tile-shared outputs=4x4
// CHECK: run: passed
// CHECK: + {{ *}}int head = {{.*}}blockIdx.x{{.*}} % heads;
__global__ void scores(const float *q, const float *k, float *out, int batch, int heads, int n,
                       int size) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < batch * heads * n * n) {
    int key = i % n, query = i / n % n;
    if (key > query) {
      out[i] = -1000;
      return;
    }
    int head = i / (n * n) % heads;
    int item = i / (heads * n * n);
    float sum = 0;
    for (int d = 0; d < size; ++d)
      sum += q[((item * n + query) * heads + head) * size + d] *
             k[((item * n + key) * heads + head) * size + d];
    out[i] = sum;
  }
}

void runScores(int n, int m) {
  scores<<<(4 * n * n + 63) / 64, 64>>>(buffer<float>(4 * n * m), buffer<float>(4 * n * m),
                                        zeros<float>(4 * n * n), 2, 2, n, m);
}

// The sum runs over two loops, and the work lies in an `else`.
// CHECK-LABEL: kernel nested
// CHECK-NEXT: offer tile-shared outputs=4x4
// CHECK: run: passed
// CHECK: + for (int item = 0; item < batch; ++item) {
__global__ void nested(const float *a, const float *b, float *c, int batch, int n, int m) {
  int j = blockIdx.x * blockDim.x + threadIdx.x, i = blockIdx.y * blockDim.y + threadIdx.y;
  if (i >= n || j >= n)
    return;
  if (i == j)
    c[i * n + j] = 1;
  else
    for (int item = 0; item < batch; ++item) {
      const int first = item * m;
      for (int t = 0; t < m; ++t)
        c[i * n + j] += a[(first + t) * n + i] * b[(first + t) * n + j] * t;
    }
}

void runNested(int n, int m) {
  nested<<<dim3((n + 15) / 16, (n + 15) / 16), dim3(16, 16)>>>(
      buffer<float>(2 * n * m), buffer<float>(2 * n * m), buffer<float>(n * n), 2, n, m);
}

#define WIDTH 48

// The launch is written with the macro's value.
// CHECK-LABEL: kernel fixedWidth
// CHECK: run: passed
// CHECK: + static_assert(WIDTH == 48,
__global__ void fixedWidth(const int *a, const int *b, int *c, int n, int m) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n * WIDTH)
    for (int k = 0; k < m; ++k)
      c[i] += a[i / WIDTH * m + k] * b[k * WIDTH + i % WIDTH];
}

void runFixedWidth(int n, int m) {
  fixedWidth<<<(n * WIDTH + 63) / 64, 64>>>(buffer<int>(n * m), buffer<int>(m * WIDTH),
                                            buffer<int>(n * WIDTH), n, m);
}

// Each layer of the grid moves the pointers to its own matrices.
// CHECK-LABEL: kernel moves
// CHECK-NEXT: offer tile-shared outputs=4x4
// CHECK: run: passed
__global__ void moves(const int *a, const int *b, int *c, int n, int m) {
  int j = blockIdx.x * blockDim.x + threadIdx.x, i = blockIdx.y * blockDim.y + threadIdx.y;
  const int layer = blockIdx.z;
  a += layer * n * m;
  c += layer * n * n;
  if (i < n && j < n)
    for (int k = 0; k < m; ++k)
      c[i * n + j] += a[i * m + k] * b[k * n + j];
}

void runMoves(int n, int m) {
  moves<<<dim3((n + 15) / 16, (n + 15) / 16, 2), dim3(16, 16)>>>(
      buffer<int>(2 * n * m), buffer<int>(m * n), buffer<int>(2 * n * n), n, m);
}

// Near misses.

// CHECK-LABEL: kernel movesToRow
// CHECK-NEXT: refusal tile-shared: line [[@LINE+3]] moves a pointer by another amount for each output
__global__ void movesToRow(const float *a, const float *b, float *c, int n) {
  int j = blockIdx.x * blockDim.x + threadIdx.x, i = blockIdx.y * blockDim.y + threadIdx.y;
  a += i * n;
  for (int k = 0; k < n; ++k)
    c[i * n + j] += a[k] * b[k * n + j];
}

// CHECK-LABEL: kernel otherDivisors
// CHECK-NOT: offer
__global__ void otherDivisors(const float *a, const float *b, float *c, int n, int m) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  for (int k = 0; k < m; ++k)
    c[i] += a[i / n * m + k] * b[k * m + i % m];
}

// CHECK-LABEL: kernel ownItems
// CHECK-NOT: offer
__global__ void ownItems(const float *a, const float *b, float *c, int n) {
  int j = blockIdx.x * blockDim.x + threadIdx.x, i = blockIdx.y * blockDim.y + threadIdx.y;
  for (int item = 0; item < i; ++item)
    for (int t = 0; t < n; ++t)
      c[i * n + j] += a[t * n + i] * b[t * n + j];
}

// The side branch changes what its test reads.
// CHECK-LABEL: kernel testsMemory
// CHECK-NEXT: refusal tile-shared {{.*}}: the test on line [[@LINE+3]] cannot be made twice
__global__ void testsMemory(const float *a, const float *b, float *c, int n) {
  int j = blockIdx.x * blockDim.x + threadIdx.x, i = blockIdx.y * blockDim.y + threadIdx.y;
  if (c[i * n + j] < 0) {
    c[i * n + j] = 0;
    return;
  }
  for (int t = 0; t < n; ++t)
    c[i * n + j] += a[t * n + i] * b[t * n + j];
}
