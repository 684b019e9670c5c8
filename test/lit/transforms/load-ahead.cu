// RUN: try-transform -t load-ahead -p batch=8 --run --sizes 37x20,1x1,5x8 %s | FileCheck %s
// RUN: try-transform -t load-ahead -k scan -p batch=8 --then load-ahead --run --sizes 3x20 %s \
// RUN:   | not grep -F "+ load-ahead"

#define INDEX (blockIdx.x * blockDim.x + threadIdx.x)

// CHECK-LABEL: kernel scan
// CHECK: assumes: x never overlaps a
// CHECK: run: passed
// CHECK: + constexpr int loadBatch = 8;
// CHECK: + T xAhead[loadBatch];
// CHECK: + if (m - k < loadBatch) {
// CHECK: + x[at] = xAhead[turn] - (carry + aAhead[turn]);
template <class T> __global__ void scan(T *x, const T *a, int n, int m) {
  int i = INDEX;
  if (i >= n)
    return;
  T carry = 0;
  for (int k = 0; k < m; ++k) {
    const int at = i * m + k;
    x[at] -= carry + a[at];
    carry = x[at];
  }
}

// An index is loaded in one round, and what it points to in the next, under the same test.
// CHECK-LABEL: kernel gather
// CHECK: run: passed
// CHECK: + if (indexAhead[turn] >= 0)
// CHECK-NEXT: + aAhead[turn] = a[indexAhead[turn]];
__global__ void gather(const int *index, const float *a, float *out, int m) {
  float sum = 0;
  for (int k = threadIdx.x; k < 8 * m; k += blockDim.x) {
    int from = index[k];
    if (from < 0)
      continue;
    sum += a[from];
  }
  out[threadIdx.x] = sum;
}

// CHECK-LABEL: kernel sort
// CHECK: assumes: row can be read up to the loop's bound
// CHECK: run: passed
// CHECK: + while (turn == loadBatch) {
__global__ void sort(float *x, int n, int m) {
  if (INDEX >= n)
    return;
  float *row = x + INDEX * m;
  for (int k = 1; k < m; ++k) {
    float value = row[k];
    int j = k;
    while (j > 0 && row[j - 1] > value) {
      row[j] = row[j - 1];
      --j;
    }
    row[j] = value;
  }
}

__device__ void smooth(float *c, int count, int step) {
  float last = *c;
  for (int k = count - 2; 0 <= k; k--) {
    c = (float *)((char *)c + step);
    *c = last = 0.5f * (last - *c);
  }
}

// CHECK-LABEL: kernel columns
// CHECK: run: passed
// CHECK: + auto nextC = c;
__global__ void columns(float *x, int n, int m) {
  if (INDEX < n)
    smooth(x + INDEX, m, n * sizeof(float));
}

// Whole batches with a step, and a bound that is included.
// CHECK-LABEL: kernel backwards
// CHECK: run: passed
// CHECK: + if (k - 1 < (loadBatch - 1LL) * 3) {
__global__ void backwards(float *x, int m) {
  for (int k = 3 * m; k >= 1; k -= 3)
    x[k] += x[k - 1];
}

// A bound that is tested in the body also stops the loads.
// CHECK-LABEL: kernel guarded
// CHECK-NOT: can be read
// CHECK: run: passed
__global__ void guarded(const float *a, float *out, int m) {
  float sum = 0;
  for (int k = 0; k < 1000; ++k) {
    if (k >= m)
      break;
    sum += a[k];
  }
  out[threadIdx.x] = sum;
}

// Near misses.

// CHECK-LABEL: kernel readsWhatItWrote
// CHECK-NOT: offer
__global__ void readsWhatItWrote(float *x, int m) {
  for (int k = 3; k < m; ++k)
    x[k] = x[k - 3] + 1;
}

// CHECK-LABEL: kernel scatters
// CHECK-NOT: offer
__global__ void scatters(int *x, int m) {
  for (int k = 0; k < m; ++k)
    x[x[k]] = k;
}

// CHECK-LABEL: kernel unbounded
// CHECK-NOT: offer
__global__ void unbounded(const int *text, int *out) {
  int k = 0;
  while (text[k] != 0)
    ++k;
  *out = k;
}

// CHECK-LABEL: kernel chases
// CHECK-NOT: offer
__global__ void chases(const int *next, int *out, int m) {
  int at = 0;
  for (int k = 0; k < m; ++k)
    at = next[at];
  *out = at;
}

// CHECK-LABEL: kernel seesOtherThreads
// CHECK-NOT: offer
__global__ void seesOtherThreads(float *x, int m) {
  for (int k = 0; k < m; ++k) {
    x[k * 32 + threadIdx.x + 33] = x[k * 32 + threadIdx.x];
    __syncthreads();
  }
}

void runAll(int n, int m) {
  const int blocks = (n + 31) / 32;
  scan<<<blocks, 32>>>(buffer<float>(n * m), buffer<float>(n * m), n, m);
  scan<<<blocks, 32>>>(buffer<int>(n * m), buffer<int>(n * m), n, m);
  gather<<<1, 5>>>(buffer<int>(8 * m, -n, n - 1), buffer<float>(n), zeros<float>(5), m);
  sort<<<blocks, 32>>>(buffer<float>(n * m), n, m);
  columns<<<blocks, 32>>>(buffer<float>(n * m), n, m);
  backwards<<<1, 1>>>(buffer<float>(3 * m + 1), m);
  guarded<<<1, 4>>>(buffer<float>(m), zeros<float>(4), m);
}
