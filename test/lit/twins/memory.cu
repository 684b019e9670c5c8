// What the twins of the memory rules do, seen in their PTX.
// RUN: try-fixes %s bank-conflict --ptx tile:1:32x32 | FileCheck %s --check-prefix=PAD
// RUN: try-fixes %s uncoalesced-access --ptx chunk:64:256:64 | FileCheck %s --check-prefix=CHUNK
// RUN: try-fixes %s redundant-access --ptx accumulate:64:256:64 | FileCheck %s --check-prefix=KEEP
// RUN: try-fixes %s double-promotion --ptx promoted:64:256 | FileCheck %s --check-prefix=FLOAT
// RUN: try-fixes %s double-promotion --ptx named:64:256 | FileCheck %s --check-prefix=NAMED

// PAD: .shared .align 4 .b8 {{.*}}values[4224]
// PAD-NOT: {{div|rem}}.
// PAD: 132
__global__ void tile(float *x) {
  __shared__ float values[32][32];
  values[threadIdx.y][threadIdx.x] = x[threadIdx.y * 32 + threadIdx.x];
  __syncthreads();
  x[threadIdx.y * 32 + threadIdx.x] = values[threadIdx.x][threadIdx.y];
}

// CHUNK: fix: give each row to a warp
// CHUNK-COUNT-5: shfl.sync.bfly
// CHUNK: fix: access in 16 bytes at a time
// CHUNK: ld.global.{{v4.b32|v2.b64}}
__global__ void chunk(const float *in, float *out, int length) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  float sum = 0;
  for (int k = 0; k < length; ++k)
    sum += in[i * length + k];
  out[i] = sum;
}

// KEEP: fix: keep the repeated elements of out
// KEEP: st.global
// KEEP-NOT: st.global
// KEEP: fix: declare in and out __restrict__
// KEEP: ld.global.nc
__global__ void accumulate(const float *in, float *out, int n) {
  for (int k = 0; k < n; ++k)
    out[threadIdx.x] += in[k * 256 + threadIdx.x];
}

// FLOAT: fix: write float literals
// FLOAT-NOT: f64
// FLOAT: ex2.approx
// FLOAT-NOT: f64
__global__ void promoted(float *x) {
  x[0] = (x[1] > 0.3 ? x[1] * 0.7 : 0.1) + exp(-0.1 * x[2]) + threadIdx.x * 0.01;
}

// NAMED: fix: use float constants
#define E 2.718281828
__global__ void named(float *x) { x[0] = x[1] * E; }
