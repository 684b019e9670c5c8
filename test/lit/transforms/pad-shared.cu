// RUN: try-transform --run --sizes 4x1 -t pad-shared %s | FileCheck %s
// RUN: try-transform --run --sizes 4x1,1x1 -t pad-shared -k pairs %s \
// RUN:   --lead bank-conflict:$(grep -n '// pairs$' %s | cut -d: -f1),split_width=2,skew_run=32,skew_gap=1 \
// RUN:   | FileCheck %s --check-prefix=FLAT
// RUN: try-transform --run --sizes 4x1,1x1 -t pad-shared -k slices %s \
// RUN:   --lead bank-conflict:$(grep -n '// slices$' %s | cut -d: -f1) | FileCheck %s --check-prefix=SLICES
// RUN: try-transform --run --sizes 1x1 -t pad-shared -k triples %s \
// RUN:   --lead bank-conflict:$(grep -n '// triples$' %s | cut -d: -f1),split_width=4 | FileCheck %s --check-prefix=ROWS
#define SIDE 1 << 4

// CHECK-LABEL: kernel transpose
// CHECK: offer pad-shared array=tile pad=1: exact
// CHECK-NOT: assumes
// CHECK: run: passed
// CHECK: + __shared__ float tile[SIDE][(SIDE) + 1];
__global__ void transpose(float *v) {
  __shared__ float tile[SIDE][SIDE];
  tile[threadIdx.y][threadIdx.x] = v[threadIdx.y * 16 + threadIdx.x];
  __syncthreads();
  v[threadIdx.y * 16 + threadIdx.x] = tile[threadIdx.x][threadIdx.y];
}

// CHECK-LABEL: kernel overruns
// CHECK-NEXT: refusal {{.*}} reaches past the end of a row
__global__ void overruns(float *v) {
  __shared__ float tile[16][16];
  tile[threadIdx.y / 2 * 2][threadIdx.y % 2 * 16 + threadIdx.x] = 0;
  tile[threadIdx.y / 2][threadIdx.x + 16] = 0;
  __syncthreads();
  v[0] = tile[threadIdx.x][0];
}

// CHECK-LABEL: kernel measured
// CHECK-NEXT: refusal {{.*}} may depend on its layout
__global__ void measured(float *v) {
  __shared__ float tile[16][16];
  tile[threadIdx.x][0] = 0;
  v[0] = sizeof(tile);
}

// FLAT: offer pad-shared array=stage split=2: exact
// FLAT: run: passed
// FLAT: + stage[splitIndex(threadIdx.x * 2, 2, 128)] = v[threadIdx.x];
// FLAT: offer pad-shared array=stage skew=1/32: exact
// FLAT: run: passed
// FLAT: + __shared__ float stage[128 * 33 / 32];
__global__ void pairs(float *v) {
  __shared__ float stage[128];
  stage[threadIdx.x * 2] = v[threadIdx.x]; // pairs
  stage[threadIdx.x * 2 + 1] = 1;
  __syncthreads();
  v[threadIdx.x] = stage[127 - threadIdx.x] + stage[threadIdx.x];
}

// SLICES: offer pad-shared array=scratch interleaved: exact
// SLICES: run: passed
// SLICES: + float *mine = scratch + threadIdx.x;
// SLICES: + mine[j * blockDim.x] = v[j] * threadIdx.x;
__global__ void slices(float *v, float *out, int order) {
  extern __shared__ float scratch[];
  float *mine = scratch + threadIdx.x * order;
  for (int j = 0; j < order; ++j)
    mine[j] = v[j] * threadIdx.x; // slices
  out[threadIdx.x] = mine[0] + mine[order - 1];
}

// ROWS: offer pad-shared array=points transposed: exact
// ROWS: run: passed
// ROWS: + __shared__ float points[4][64];
__global__ void triples(float *v) {
  __shared__ float points[64][4];
  for (int k = 0; k < 3; ++k)
    points[threadIdx.x][k] = v[threadIdx.x] + k; // triples
  __syncthreads();
  v[threadIdx.x] = points[63 - threadIdx.x][2];
}

void runTranspose(int, int) { transpose<<<1, dim3(16, 16)>>>(buffer<float>(256)); }
void neverRun(float *v) { overruns<<<1, dim3(16, 16)>>>(v); }
void runPairs(int, int) { pairs<<<1, 64>>>(buffer<float>(64)); }
void runSlices(int n, int) { slices<<<1, 64, 64 * n * 4>>>(buffer<float>(n), zeros<float>(64), n); }
void runTriples(int, int) { triples<<<1, 64>>>(buffer<float>(64)); }
