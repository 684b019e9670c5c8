// RUN: try-transform -t keep-in-registers --run --sizes 37x20,1x1,5x2 %s | FileCheck %s

#define INDEX (blockIdx.x * blockDim.x + threadIdx.x)

// CHECK-LABEL: kernel product
// CHECK: assumes: out never overlaps a or b
// CHECK: run: passed
// CHECK: + if (m - 1 > 0) {
// CHECK: + float outValue = out[i];
// CHECK: + {{.*}}outValue += a[i * m + k] * b[k];
// CHECK: + out[i] = outValue;
__global__ void product(const float *a, const float *b, float *out, int n, int m) {
  int i = INDEX;
  if (i >= n)
    return;
  for (int k = 0; k < m - 1; ++k)
    out[i] += a[i * m + k] * b[k];
}

// An element that has just been stored needs no guard, even if only some turns update it.
// CHECK-LABEL: kernel positives
// CHECK: run: passed
// CHECK: + T outValue = 0;
// CHECK-NOT: + if (m
template <class T> __global__ void positives(const T *a, T *out, int n, int m) {
  int i = INDEX;
  if (i < n) {
    out[i] = 0;
    for (int j = 0; j < m; ++j)
      for (int k = 0; k < 3; ++k)
        if (a[j] > 0)
          out[i] += a[j] * k;
  }
}

struct Springs {
  const float *rest;
  float *x, *v;
};

// CHECK-LABEL: kernel springs
// CHECK: run: passed
// CHECK: + const float restValue = s.rest[i];
__global__ void springs(Springs s, int n, int m) {
  int i = INDEX, k;
  if (i >= n)
    return;
  for (k = 0; k < m; k++) {
    s.v[i] += 0.1f * (s.rest[i] - s.x[i]);
    s.x[i] += 0.1f * s.v[i];
  }
}

// CHECK-LABEL: kernel sweep
// CHECK: run: passed
// CHECK: + xPrevious = x[i * m + k] -= xPrevious * b[i * m + k];
__global__ void sweep(float *x, float *b, int n, int m) {
  int i = INDEX;
  if (i < n)
    for (int k = 1; k < m; ++k) {
      x[i * m + k] -= x[i * m + k - 1] * b[i * m + k];
      b[i * m + k] = 0.5f;
    }
}

// Near misses.

// CHECK-LABEL: kernel readsItsOwnRow
// CHECK-NOT: offer
__global__ void readsItsOwnRow(float *x, int n, int m) {
  int i = INDEX;
  for (int k = 0; i < n && k < m; ++k)
    x[i * m] += x[i * m + k];
}

// CHECK-LABEL: kernel leavesEarly
// CHECK-NOT: offer
__global__ void leavesEarly(const float *a, float *out, int m) {
  for (int k = 0; k < m; ++k) {
    out[threadIdx.x] += a[k];
    if (a[k] < 0)
      return;
  }
}

// CHECK-LABEL: kernel oneThreadStores
// CHECK-NOT: offer
__global__ void oneThreadStores(const float *a, float *out, int m) {
  for (int k = 0; k < m; ++k)
    if (threadIdx.x == 0)
      out[0] += a[k];
}

// CHECK-LABEL: kernel showsOthers
// CHECK-NOT: offer
__global__ void showsOthers(float *out, int m) {
  for (int k = 0; k < m; ++k) {
    out[threadIdx.x] += 1;
    __syncthreads();
  }
}

// CHECK-LABEL: kernel givenOneBuffer
// CHECK-NOT: offer
__global__ void givenOneBuffer(const float *a, float *out, int m) {
  for (int k = 0; k < m; ++k)
    out[0] += a[k];
}

void runAll(int n, int m) {
  const int blocks = (n + 31) / 32;
  product<<<blocks, 32>>>(buffer<float>(n * m), buffer<float>(m), buffer<float>(n), n, m);
  positives<<<blocks, 32>>>(buffer<float>(m), buffer<float>(n), n, m);
  positives<<<blocks, 32>>>(buffer<int>(m), buffer<int>(n), n, m);
  springs<<<blocks, 32>>>({buffer<float>(n), buffer<float>(n), buffer<float>(n)}, n, m);
  sweep<<<blocks, 32>>>(buffer<float>(n * m), buffer<float>(n * m), n, m);
  float *both = buffer<float>(m);
  givenOneBuffer<<<1, 1>>>(both, both, m);
}
