// RUN: try-transform -t split-loops --run --observe 300x2000 --sizes 37x45,1x1,3x300 %s \
// RUN:   | grep -v '^ // ' | FileCheck %s

// CHECK-LABEL: kernel softmax
// CHECK: offer split-loops block=256: rounding
// CHECK: assumes: out overlaps no other buffer
// CHECK: offer split-loops lanes=32: rounding
// CHECK: +  for (int j = lane; j < cols; j += lanes)
// CHECK: +  top = {{lane}}Max<lanes>(top);
// CHECK: +  if (lane != 0)
// CHECK-NEXT: +    sum = 0;
// CHECK: +  sum = {{lane}}Sum<lanes>(sum);
// CHECK: +  for (int j = lane; j < cols; j += lanes)
__global__ void softmax(const float *in, float *out, int rows, int cols) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= rows) return;
  float top = in[i * cols];
  for (int j = 0; j < cols; j++)
    top = fmaxf(top, in[i * cols + j]);
  float sum = 0.5f;
  for (int j = 0; j < cols; j++) {
    out[i * cols + j] = __expf(in[i * cols + j] - top);
    sum += out[i * cols + j];
  }
  for (int j = 0; j < cols; j++)
    out[i * cols + j] /= sum;
}
void runSoftmax(int n, int m) {
  softmax<<<(n + 63) / 64, 64>>>(buffer<float>(n * m), zeros<float>(n * m), n, m);
}

// The block's size is not fixed, so the kernel is told how many threads there were.
// CHECK-LABEL: kernel columnMeans
// CHECK: offer split-loops rows=
// CHECK: int itemCount)
// CHECK: +    if (part == 0)
// CHECK-NEXT: +      mean[j] = 1;
// CHECK: +    float partial = 0;
// CHECK: +    partial = {{column}}Sum<{{[0-9]+}}, parts>(partial);
// CHECK-NEXT: +    if (part != 0)
// CHECK: +    mean[j] += partial;
__global__ void columnMeans(const float *data, float *mean, int rows, int cols) {
  int i, j = blockIdx.x * blockDim.x + threadIdx.x;
  if (j < cols) {
    mean[j] = 1;
    for (i = rows - 1; i >= 0; i--)
      mean[j] = mean[j] + data[i * cols + j];
    mean[j] /= rows;
    if (mean[j] < 0) mean[j] = 0;
  }
}
void runColumnMeans(int n, int m) {
  const int threads = 7 + m % 50;
  columnMeans<<<(n + threads - 1) / threads, threads>>>(buffer<float>(n * m), zeros<float>(n), m, n);
}

// Of equal values, the first or the last must win as before.
// CHECK-LABEL: kernel extremes
// CHECK: offer split-loops {{.*}}: exact
// CHECK: first = {{.*}}Min{{.*}}(high < overall ? INT_MAX : first);
__global__ void extremes(const int *in, int4 *out, int rows, int cols) {
  const int row = blockIdx.x * 32 + threadIdx.x;
  if (row >= rows) return;
  int high = 2, first = -1, low = 0, last = 1000, label = -7, odd = 0;
  bool negative = false;
  for (int j = 1; j <= cols - 1; j += 2) {
    const int v = in[row * cols + j];
    if (v > high) {
      high = v;
      first = j;
    }
    if (j % 3 != 0 && v <= low) {
      low = v;
      last = j;
      label = in[row * cols + j - 1];
    }
    if (v % 2 == 0) continue;
    ++odd;
    if (v < -2) negative = true;
  }
  out[row] = make_int4(first + 1000 * high, last + 1000 * low, label, negative ? -odd : odd);
}
void runExtremes(int n, int m) {
  extremes<<<(n + 31) / 32, 32>>>(buffer<int>(n * m, -4, 4), zeros<int4, int>(n), n, m);
}

// CHECK-LABEL: kernel forces
// CHECK: offer split-loops
// CHECK: f.x = {{.*}}Sum
// CHECK: f.y = {{.*}}Sum
// CHECK: shells[e] = {{.*}}Sum
__device__ void pull(float d, float2 &f, float *shells) {
  f.x += d;
  f.y -= d * d;
  shells[d > 0] += 1;
}
template <class T> __global__ void forces(const T *x, T *out, int n, int m) {
  const int t = threadIdx.x;
  T d;
  for (int i = blockIdx.x * blockDim.x + t; i < n; i += gridDim.x * blockDim.x) {
    float2 f = {};
    float shells[2] = {3, 4};
    for (int j = 0; j < m; ++j) {
      d = x[j] - x[i];
      pull(d, f, shells);
    }
    out[i] += f.x + f.y * shells[0] / shells[1];
  }
}
void runForces(int n, int m) { forces<<<n / 100 + 1, 20>>>(buffer<float>(n + m), buffer<float>(n), n, m); }

// Every member reads the first element before the one that owns it overwrites it.
// CHECK-LABEL: kernel rebase
// CHECK: offer split-loops block=256: exact
// CHECK: +  __syncthreads();
// CHECK-NEXT: +  for (int j = part;
// CHECK: offer split-loops lanes=32: exact
// CHECK: +  __syncwarp();
__global__ void rebase(float *a, int cols) {
  float *row = a + blockIdx.x * cols;
  const float base = row[0];
  for (int j = 0; j < cols; ++j)
    row[j] -= base;
}
void runRebase(int n, int m) { rebase<<<n, 1>>>(buffer<float>(n * m), m); }

// The pointers are moved to the row first, and the last rows are the long ones.
// CHECK-LABEL: kernel lowerRows
// CHECK: offer split-loops
// CHECK-NEXT: advice: {{.*}} loops at lines [[@LINE+8]], [[@LINE+10]] over
__global__ void lowerRows(const int *in, int *out, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n)
    return;
  in += i * n;
  out += i * n;
  int sum = 0;
  for (int j = 0; j <= i; ++j)
    sum += in[j];
  for (int j = 0; j <= i; ++j)
    out[j] = in[j] - sum;
}
void runLowerRows(int n, int m) {
  lowerRows<<<(n + 31) / 32, 32>>>(buffer<int>(n * n), zeros<int>(n * n), n);
}
