// RUN: try-transform --run -t deal-chunks --sizes 700x9,1x1,130x4 %s | FileCheck %s

// CHECK-LABEL: kernel scales
// CHECK-NEXT: offer deal-chunks line=[[@LINE+8]]: exact
// CHECK-NEXT: advice: let the block's threads take the elements of the loop at line [[@LINE+7]] in turn
// CHECK-NEXT: assumes: out overlaps no other buffer
// CHECK-NEXT: run: passed
// CHECK: + const int chunkLength = chunk;
// CHECK: + {{ *}}const int k = slot - static_cast<int>(threadIdx.x) * chunkLength;
__global__ void scales(const float *in, float *out, int n, int chunk) {
  const int first = (blockIdx.x * blockDim.x + threadIdx.x) * chunk;
  for (unsigned k = 0; k < chunk; ++k) {
    const size_t i = first + k;
    if (i < n)
      out[i] = 2 * in[i] + i;
  }
}

void runScales(int n, int m) {
  scales<<<(n + 32 * m - 1) / (32 * m), 32>>>(buffer<float>(n), zeros<float>(n), n, m);
}

// The counter is the element, and the last chunk is short.
// CHECK-LABEL: kernel totals
// CHECK-NEXT: offer deal-chunks line={{.*}}: exact
// CHECK: assumes: only the block's total of sum matters, not each thread's share
// CHECK-NEXT: run: passed
// CHECK: - const int end
__global__ void totals(const int *__restrict__ in, int *__restrict__ total, int n, int chunk) {
  const int start = (blockIdx.x * blockDim.x + threadIdx.x) * chunk;
  const int end = min(start + chunk, n);
  int sum = 0;
  for (int i = start; i < end; ++i)
    sum += in[i];
  atomicAdd(total, sum);
}

void runTotals(int n, int m) {
  totals<<<(n + 64 * m - 1) / (64 * m), 64>>>(buffer<int>(n), zeros<int>(1), n, m);
}

// CHECK-LABEL: kernel throughPointer
// CHECK-NEXT: offer deal-chunks line={{.*}}: exact
// CHECK-NOT: assumes
// CHECK: run: passed
__global__ void throughPointer(double *data) {
  double *own = data + (size_t)(blockIdx.x * blockDim.x + threadIdx.x) * 8;
  for (size_t k = 0; k < 8; k++)
    own[k] *= 3;
}

void runThroughPointer(int n, int m) { throughPointer<<<2, 24>>>(buffer<double>(2 * 24 * 8)); }

// Near misses.

// CHECK-LABEL: kernel sumsRows
// CHECK-NEXT: refusal deal-chunks {{.*}}: each thread needs the result of its own chunk
__global__ void sumsRows(const float *in, float *out) {
  float sum = 0;
  for (int k = 0; k < 16; ++k)
    sum += in[threadIdx.x * 16 + k];
  out[threadIdx.x] = sum;
}

// CHECK-LABEL: kernel weighs
// CHECK-NEXT: refusal deal-chunks {{.*}}: line [[@LINE+3]] depends on which thread takes an element
__global__ void weighs(float *data, const float *weights) {
  for (int k = 0; k < 16; ++k)
    data[threadIdx.x * 16 + k] *= weights[k];
}

// CHECK-LABEL: kernel ownFactor
// CHECK-NEXT: refusal deal-chunks {{.*}}: line [[@LINE+4]] depends on which thread takes an element
__global__ void ownFactor(float *data, const float *factors) {
  const float factor = factors[threadIdx.x];
  for (int k = 0; k < 16; ++k)
    data[threadIdx.x * 16 + k] *= factor;
}

// CHECK-LABEL: kernel guarded
// CHECK-NEXT: refusal deal-chunks {{.*}}: some of a block's threads may not run the loop
__global__ void guarded(float *data, int rows) {
  if (threadIdx.x >= rows)
    return;
  for (int k = 0; k < 16; ++k)
    data[threadIdx.x * 16 + k] = 0;
}

// CHECK-LABEL: kernel scans
// CHECK-NEXT: refusal deal-chunks {{.*}}: each turn of the loop at line [[@LINE+3]] needs sum from the turn before
__global__ void scans(float *data) {
  float sum = 0;
  for (int k = 0; k < 16; ++k)
    data[threadIdx.x * 16 + k] = sum += data[threadIdx.x * 16 + k];
}

// CHECK-LABEL: kernel patchesUp
// CHECK-NEXT: refusal deal-chunks {{.*}}: the code round the loop at line [[@LINE+2]] uses data too
__global__ void patchesUp(float *data) {
  for (int k = 0; k < 16; ++k)
    data[threadIdx.x * 16 + k] = 0;
  data[threadIdx.x * 16] = 1;
}

// CHECK-LABEL: kernel wraps
// CHECK-NEXT: refusal deal-chunks {{.*}}: line [[@LINE+4]] counts the turn as an unsigned number
__global__ void wraps(float *data) {
  float *own = data + threadIdx.x * 32;
  for (int k = 0; k < 16; ++k)
    own[k * 2u] = 0;
}

// CHECK-LABEL: kernel leavesGaps
// CHECK-NOT: deal-chunks
__global__ void leavesGaps(float *data) {
  for (int k = 0; k < 15; ++k)
    data[threadIdx.x * 16 + k] = 0;
}
