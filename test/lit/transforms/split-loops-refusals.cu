// RUN: try-transform -t split-loops --light --no-diff %s | FileCheck %s --implicit-check-not=offer

#define ROW (blockIdx.x * blockDim.x + threadIdx.x)

// CHECK-LABEL: kernel runningSum
// CHECK: each turn of the loop at line [[@LINE+3]] needs sum from the turn before
__global__ void runningSum(const float *in, float *out, int n) {
  float sum = 0;
  for (int j = 0; j < n; ++j) {
    sum += in[ROW * n + j];
    out[ROW * n + j] = sum;
  }
}

// CHECK-LABEL: kernel recurrence
// CHECK: may use one element of a, and write it
__global__ void recurrence(float *a, int n) {
  for (int j = 1; j < n; ++j)
    a[j * n + ROW] += a[(j - 1) * n + ROW];
}

// CHECK-LABEL: kernel scatter
// CHECK: may use one element of bins, and write it
__global__ void scatter(const int *in, int *bins, int n) {
  for (int j = 0; j < n; ++j)
    bins[ROW * 16 + in[j]]++;
}

// CHECK-LABEL: kernel horner
// CHECK: needs y from the turn before
__global__ void horner(const float *c, float *out, int n) {
  float y = 0;
  for (int j = 0; j < n; ++j)
    y = y * 0.5f + c[j];
  out[ROW] = y;
}

// CHECK-LABEL: kernel truncated
// CHECK: needs sum from the turn before
__global__ void truncated(const float *in, int *out, int n) {
  int sum = 0;
  for (int j = 0; j < n; ++j)
    sum += in[j];
  out[ROW] = sum;
}

// CHECK-LABEL: kernel lastMatch
// CHECK: found keeps the value of the last turn
__global__ void lastMatch(const int *in, int *out, int n) {
  int found = -1;
  for (int j = 0; j < n; ++j)
    if (in[j] == ROW) found = j;
  out[ROW] = found;
}

// CHECK-LABEL: kernel search
// CHECK: may end early
__global__ void search(const int *in, int *out, int n) {
  int count = 0;
  for (int j = 0; j < n; ++j) {
    if (in[j] < 0) break;
    ++count;
  }
  out[ROW] = count;
}

// CHECK-LABEL: kernel counterAfter
// CHECK: j is used after the loop
__global__ void counterAfter(float *out, int n) {
  int j;
  for (j = 0; j < n; j += 3)
    out[ROW * n + j] = 0;
  out[ROW] = j;
}

// CHECK-LABEL: kernel ticket
// CHECK: writes memory, and gives a value that the loops need
__global__ void ticket(int *next, float *out, int n) {
  const int slot = atomicAdd(next, 1);
  for (int j = 0; j < n; ++j)
    out[slot * n + j] = j;
}

// CHECK-LABEL: kernel tiled
// CHECK: its threads already work together
__global__ void tiled(float *out, int n) {
  __shared__ float tile[64];
  tile[threadIdx.x] = out[ROW];
  __syncthreads();
  float sum = 0;
  for (int j = 0; j < 64; ++j)
    sum += tile[j];
  out[ROW] = sum;
}

// CHECK-LABEL: kernel gridStride
// CHECK-NOT: refusal
__global__ void gridStride(float *out, int n) {
  for (int i = ROW; i < n; i += gridDim.x * blockDim.x)
    out[i] = 0;
}

// CHECK-LABEL: kernel movedTwice
// CHECK: different turns of the loop at line [[@LINE+4]] may use one element of a
__global__ void movedTwice(float *a, int n) {
  a += ROW * n;
  float *next = a + 1;
  for (int j = 0; j < n - 1; ++j)
    next[j] = 2 * a[j];
}
