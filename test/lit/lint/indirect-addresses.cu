// Addresses that pass through a table, a function or a library are followed, to the user's line.
// RUN: %exits 1 gpuopt lint %s | FileCheck %s --implicit-check-not=warning: --implicit-check-not=error:

#define X (blockIdx.x * blockDim.x + threadIdx.x)
#define Y (blockIdx.y * blockDim.y + threadIdx.y)

// CHECK-DAG: :[[@LINE+1]]:{{[0-9]+}}: warning: {{.*}} neighbouring lanes are a whole row apart
__global__ void jagged(float **rows) { rows[X][Y] = 2; }

__device__ __noinline__ int at(int row, int column, int n) { return row * n + column; }
// CHECK-DAG: :[[@LINE+1]]:{{[0-9]+}}: error: {{.*}} n floats apart
__global__ void indexOutOfLine(float *out, int n) { out[at(X, Y, n)] = 2; }

// CHECK-DAG: :[[@LINE+1]]:{{[0-9]+}}: error: {{.*}} n floats apart
__device__ __noinline__ void put(float *out, int row, int column, int n) { out[row * n + column] = 2; }
__global__ void storeOutOfLine(float *out, int n) { put(out, X, Y, n); }

// CHECK-DAG: addresses.cu:[[@LINE+1]]:{{[0-9]+}}: error: each warp writes
__global__ void streams(float *out, int n) { __stcs(out + X * n + Y, 1.0f); }
// CHECK-DAG: addresses.cu:[[@LINE+1]]:{{[0-9]+}}: error: each warp reads
__global__ void bypasses(const float *in, float *out, int n) { out[Y * n + X] = __ldcg(in + X * n + Y); }

// CHECK-DAG: :[[@LINE+2]]:{{[0-9]+}}: error: {{.*}} 2048 floats apart
// CHECK-DAG: :[[@LINE+1]]:{{[0-9]+}}: note: let the lanes run along the row
__global__ void threadIsRow(float *out) { out[threadIdx.x * 2048 + blockIdx.x] = 1; }

// Near misses.

__global__ void silenced(float *out, int n) { __stcs(out + X * n + Y, 1.0f); } // NOLINT
__global__ void jaggedAlongRows(float **rows) { rows[Y][X] = 2; }
__global__ void pointerForEach(float **places) { *places[X] = 2; }
__global__ void alongRows(float *out, int n) { out[at(Y, X, n)] = 2; }
