// RUN: try-transform --run -t tile-shared --lead unshared-reuse --observe 2048x2048 \
// RUN:   --sizes 70x37,1x1,131x3,5x18 %s | FileCheck %s

#define REAL float

// The lanes follow the column although the kernel gave it to y.
// CHECK-LABEL: kernel product
// CHECK: offer tile-shared outputs=8x8 threads=16x16 depth=16: exact
// CHECK-NEXT: advice: stage a and b in shared memory, 16 turns of the loop over k at a time, and let each thread compute 64 outputs
// CHECK-NEXT: assumes: c does not overlap a or b
// CHECK-NEXT: launch:
// CHECK-NEXT: observed launch: <<<16x16, 16x16, 0>>>
// CHECK-NEXT: run: passed
// CHECK: + __shared__ __align__(16) float aTile[tileDepth][tileRows + 4];
// CHECK: + __shared__ __align__(16) float bTile[tileDepth][tileColumns];
// CHECK: + const int firstColumn = blockIdx.y * tileColumns;
// CHECK: + {{ *}}sum[u][v] += aTile[step][localRow] * bTile[step][localColumn];
// CHECK: // Blend it in.
__global__ void product(int n, int m, int depth, const float *a, const float *b, float *c) {
  const unsigned x = blockIdx.x * blockDim.x + threadIdx.x;
  const unsigned y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x < n && y < m) {
    float sum = 0.0;
    for (int k = 0; k < depth; ++k)
      sum += a[x * depth + k] * b[k * m + y];
    // Blend it in.
    c[x * m + y] = sum + 0.5f * c[x * m + y];
  }
}

void runProduct(int n, int m) {
  product<<<dim3((n + 31) / 32, (m + 7) / 8), dim3(32, 8)>>>(
      n, m, m + 2, buffer<float>(n * (m + 2)), buffer<float>((m + 2) * m), buffer<float>(n * m));
}

// A sum in memory, C-style variables, an early return, and a launch that leaves rows out.
// CHECK-LABEL: kernel gram
// CHECK: run: passed
// CHECK: + {{ *}}cValue[u][v] *= 3;
__global__ void gram(int n, int m, REAL *a, REAL *c) {
  int i, j, k;
  j = blockIdx.x * blockDim.x + threadIdx.x;
  i = blockIdx.y * blockDim.y + threadIdx.y;
  if (i >= n || j >= n)
    return;
  c[i * n + j] *= 3;
  for (k = 1; k <= m - 1; k++) {
    int left = i * m + k;
    c[i * n + j] = c[i * n + j] + a[left] * a[j * m + k];
  }
}

void runGram(int n, int m) {
  dim3 block(8, 4);
  dim3 grid((n + 7) / 8, n / 8 + 1);
  gram<<<grid, block>>>(n, m, buffer<float>(n * m), buffer<float>(n * n));
}

// Only the guard on i keeps j inside the buffer.
// CHECK-LABEL: kernel triangle
// CHECK: run: passed
// CHECK: isColumnUsed[localColumn]
template <class T> __global__ void triangle(int n, int m, const T *__restrict__ points, T *out) {
  const int tx = threadIdx.x, ty = threadIdx.y;
  const size_t i = blockIdx.y * 16 + ty, j = blockIdx.x * 16 + tx;
  if (i < n && j <= i) {
    const T *own = points + i * m;
    T farthest = 0, total = 0;
    for (size_t d = 0; d < m; ++d) {
      T gap = own[d] - points[j * m + d];
      total += gap * gap;
      if (gap > farthest)
        farthest = gap;
    }
    out[i * n + j] = total + farthest;
  }
}

void runTriangle(int n, int m) {
  const dim3 grid((n + 15) / 16, (n + 15) / 16);
  triangle<<<grid, dim3(16, 16)>>>(n, m, buffer<int>(n * m), buffer<int>(n * n));
}

// A thread for each row, whose loop over the columns becomes the second axis.
// CHECK-LABEL: kernel covariance
// CHECK: advice: {{.*}}; spread the loop over b across the grid
// CHECK-NEXT: assumes: no two values of b write the same element of out; out does not overlap data
// CHECK: run: passed
__global__ void covariance(int n, int m, float *data, float *out) {
  int a = blockIdx.x * blockDim.x + threadIdx.x;
  int b, s;
  if (a < n) {
    out[a * n + a] += 1;
    for (b = a + 1; b < n; b++) {
      out[a * n + b] = 0;
      for (s = 0; s < m; s++)
        out[a * n + b] += data[s * n + a] * data[s * n + b];
      out[b * n + a] = out[a * n + b];
    }
  }
}

void runCovariance(int n, int m) {
  covariance<<<(n + 63) / 64, 64>>>(n, m, buffer<float>(n * m), buffer<float>(n * n));
}

// CHECK-LABEL: kernel forces
// CHECK: assumes: bodies may also be read in the turn that an output skips
// CHECK: run: passed
// CHECK: float4 bodiesTile[tileDepth];
__global__ void forces(const float4 *__restrict__ bodies, float *out, int n) {
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) {
    const float4 own = bodies[i];
    float pull[2] = {1, 2};
    for (int j = 0; j < n; ++j) {
      if (j == i)
        continue;
      float4 other = bodies[j];
      pull[0] += (other.x - own.x) * other.w;
      pull[1] += (other.y - own.y) * other.w;
    }
    out[i] = pull[0] * pull[1];
  }
}

void runForces(int n, int m) { forces<<<2, 32>>>(buffer<float4>(n), buffer<float>(n), n); }

// Nothing is reused in a, but its tile is loaded along the rows.
// CHECK-LABEL: kernel rows
// CHECK: run: passed
// CHECK: aTile[tileDepth][tileOutputs + 1];
// CHECK: if (isActive)
__global__ void rows(const double *a, const int *from, const double *x, const int *wanted,
                     double *y, int n, int m) {
  int row = threadIdx.x + blockDim.x * blockIdx.x;
  if (row >= n || !wanted[row])
    return;
  for (int k = 0; k < m; ++k)
    y[row] += a[row * m + k] * x[from[k]];
}

void runRows(int n, int m) {
  rows<<<(n + 63) / 64, 64>>>(buffer<double>(n * m), buffer<int>(m, 0, 9), buffer<double>(10),
                              buffer<int>(n, 0, 1), buffer<double>(n), n, m);
}

// No guard, a batch along z, a block that is split by division, and a load under a condition.
// CHECK-LABEL: kernel batched
// CHECK: run: passed
__global__ void batched(const int *a, const int *b, int *c, int depth) {
  const int width = 8;
  int row = blockIdx.x * 4 + threadIdx.x / 8, column = blockIdx.y * 8 + threadIdx.x % 8;
  const int *own = a + blockIdx.z * 12 * depth;
  int best = -1000;
  for (int k = 0; k < depth + 1; ++k)
    best = max(best, (k < depth ? own[row * depth + k] : 0) + b[k * width + column]);
  c[(blockIdx.z * 12 + row) * width + column] = best;
}

void runBatched(int n, int m) {
  batched<<<dim3(3, 1, 2), 32>>>(buffer<int>(24 * m), buffer<int>(8 * m + 8), buffer<int>(192), m);
}

// CHECK-LABEL: kernel inPlace
// CHECK-NEXT: refusal tile-shared: the loop reads nothing that a tile could share between outputs
__global__ void inPlace(float *a, int n) {
  int j = blockIdx.x * blockDim.x + threadIdx.x, i = blockIdx.y * blockDim.y + threadIdx.y;
  for (int k = 0; k < n; ++k)
    a[i * n + j] = fminf(a[i * n + j], a[i * n + k] + a[k * n + j]);
}

// CHECK-LABEL: kernel ownTurns
// CHECK-NEXT: refusal tile-shared: the threads of a block may run different turns of the loop
__global__ void ownTurns(const float *a, float *c, int n) {
  int j = blockIdx.x * blockDim.x + threadIdx.x, i = blockIdx.y * blockDim.y + threadIdx.y;
  for (int k = 0; k <= i; ++k)
    c[i * n + j] += a[i * n + k] * a[k * n + j];
}

// CHECK-LABEL: kernel leavesEarly
// CHECK-NEXT: refusal tile-shared: a thread may leave the loop early
__global__ void leavesEarly(const float *a, float *c, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  for (int k = 0; k < n; ++k)
    if ((c[i] += a[k]) > 1)
      break;
}

// CHECK-LABEL: kernel readsLane
// CHECK-NEXT: refusal tile-shared: line [[@LINE+3]] depends on the thread's place in its block or grid
__global__ void readsLane(const float *a, float *c, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x, lane = threadIdx.x;
  for (int k = 0; k < n; ++k)
    c[i] += a[k] * lane;
}

// CHECK-LABEL: kernel running
// CHECK-NEXT: refusal tile-shared: the loop on line [[@LINE+4]] carries sum from turn to turn
__global__ void running(const float *a, float *c, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  float sum = 0;
  for (int j = 0; j < n; ++j) {
    for (int k = 0; k < n; ++k)
      sum += a[k * n + i] * a[k * n + j];
    c[i * n + j] = sum;
  }
}

// CHECK-LABEL: kernel prepares
// CHECK-NEXT: refusal tile-shared: the turns of the loop over j may depend on each other through c
__global__ void prepares(const float *a, float *c, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  for (int e = 0; e < n; ++e)
    c[i * n + e] = 0;
  for (int j = 0; j < n; ++j)
    for (int k = 0; k < n; ++k)
      c[i * n + j] += a[k * n + i] * a[k * n + j];
}

// CHECK-LABEL: kernel recurrence
// CHECK-NEXT: refusal tile-shared: the turns of the loop over j may depend on each other through c
__global__ void recurrence(const float *a, float *c, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  for (int j = 1; j < n; ++j) {
    c[i * n + j] = c[i * n + j - 1];
    for (int k = 0; k < n; ++k)
      c[i * n + j] += a[k * n + i] * a[k * n + j];
  }
}
