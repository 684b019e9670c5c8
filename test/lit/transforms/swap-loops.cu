// RUN: try-transform --run -t swap-loops --sizes 37x9,1x1,5x0 %s | FileCheck %s
// RUN: try-transform --run -t swap-loops -k mixes --then tile-shared --no-diff --observe 64x32 \
// RUN:   --sizes 21x19 %s | FileCheck --check-prefix=TILED %s

// CHECK-LABEL: kernel mixes
// CHECK-NEXT: offer swap-loops line=[[@LINE+15]]: exact
// CHECK-NEXT: advice: move the loop over i outside the one over j, and keep own[i] in a variable
// CHECK-NEXT: assumes: {{.*}}out
// CHECK-NEXT: run: passed
// CHECK: + if (m > 0) {
// CHECK: + {{ *}}float ownValue = own[i];
// CHECK: + {{ *}}ownValue += weight * from[i];
// TILED: offer swap-loops {{.*}} + tile-shared
// TILED: spread the loop over i across the grid
// TILED: run: passed
__global__ void mixes(const float *weights, const float *rows, float *out, int n, int m) {
  const int r = blockIdx.x * blockDim.x + threadIdx.x;
  if (r >= n)
    return;
  float *own = out + r * n;
  for (int j = 0; j < m; ++j) {
    const float weight = weights[r * m + j];
    const float *from = rows + j * n;
    for (int i = 0; i < n; ++i)
      own[i] += weight * from[i];
  }
}

void runMixes(int n, int m) {
  mixes<<<(n + 31) / 32, 32>>>(buffer<float>(n * m + 1), buffer<float>(m * n + 1),
                               buffer<float>(m > 0 ? n * n : 1), n, m);
}

// Each element still sees the turns in their order, so it need not be a sum.
// CHECK-LABEL: kernel decays
// CHECK-NEXT: offer swap-loops line={{.*}}: exact
// CHECK: run: passed
__global__ void decays(const int *__restrict__ in, int *__restrict__ out, int n, int m) {
  int i, j;
  for (j = m; j > 0; j--)
    for (i = threadIdx.x; i < n; i += blockDim.x) {
      const int at = 2 * i;
      out[at] = out[at] / 2 + in[j * n + i];
    }
}

void runDecays(int n, int m) { decays<<<1, 8>>>(buffer<int>(n * m + n), buffer<int>(2 * n), n, m); }

// Near misses.

// CHECK-LABEL: kernel smooths
// CHECK-NEXT: refusal swap-loops {{.*}} may use one element of row in the turn of another
__global__ void smooths(float *row, int n) {
  for (int j = 0; j < n; ++j)
    for (int i = 1; i < n; ++i)
      row[i] += row[i - 1];
}

// CHECK-LABEL: kernel triangular
// CHECK-NEXT: refusal swap-loops {{.*}} do not run the same turns each time
__global__ void triangular(float *row, int n) {
  for (int j = 0; j < n; ++j)
    for (int i = 0; i < j; ++i)
      row[i] += j;
}

// CHECK-LABEL: kernel counts
// CHECK-NEXT: refusal swap-loops {{.*}} change step
__global__ void counts(float *row, int n) {
  int step = 0;
  for (int j = 0; j < n; ++j)
    for (int i = 0; i < n; ++i)
      row[i] += step++;
}

// CHECK-LABEL: kernel scans
// CHECK-NEXT: refusal swap-loops {{.*}} carry sum from one element to the next
__global__ void scans(const float *in, float *row, int n) {
  for (int j = 0; j < n; ++j) {
    float sum = 0;
    for (int i = 0; i < n; ++i)
      row[i] += sum += in[j * n + i];
  }
}

// CHECK-LABEL: kernel copies
// CHECK-NOT: swap-loops
__global__ void copies(const float *in, float *out, int n) {
  for (int j = 0; j < n; ++j)
    for (int i = 0; i < n; ++i)
      out[j * n + i] = in[j * n + i];
}
