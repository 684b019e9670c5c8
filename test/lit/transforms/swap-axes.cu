// RUN: try-transform --run --unseen -t swap-axes --sizes 70x45,1x1,5x130 %s | FileCheck %s
// RUN: try-transform --light -t swap-axes --then swap-axes -k a_columns %s | FileCheck %s --check-prefix=ONCE
// ONCE-NOT: + swap-axes
//
// A launch in another file changes too.
// RUN: echo '__global__ void b_exact(float *, int);' > %t.cu
// RUN: echo 'void other(float *x) { b_exact<<<dim3(4, 8), dim3(32, 8)>>>(x, 64); }' >> %t.cu
// RUN: try-transform --light -t swap-axes -k b_exact -p indices --other %t.cu %s | FileCheck %s --check-prefix=OTHER
// OTHER-DAG: +void other(float *x) { b_exact<<<dim3(2, 16), dim3(32, 8)>>>(x, 64); }
// OTHER-DAG: + b_exact<<<dim3(1, 8), dim3(32, 8)>>>

// CHECK-LABEL: kernel a_columns
// CHECK: offer swap-axes axis=y scope=indices: exact
// CHECK: + int row = blockIdx.y * blockDim.y + threadIdx.y;
// CHECK: + dim3 grid((m + block.x - 1) / block.x, (n + block.y - 1) / block.y);
// CHECK: offer swap-axes axis=y scope=threads: exact
// CHECK-NOT: assumes
// CHECK: + int row = blockIdx.x * blockDim.y + threadIdx.y;
// CHECK: + dim3 block(8, 32);
__global__ void a_columns(float *x, int rows, int columns) {
  int row = blockIdx.x * blockDim.x + threadIdx.x;
  int column = blockIdx.y * blockDim.y + threadIdx.y;
  if (row < rows && column < columns)
    x[row * columns + column] += row;
}

// CHECK-LABEL: kernel b_exact
// CHECK: offer swap-axes axis=y scope=indices: exact
// CHECK-NOT: assumes
// CHECK: run: passed
__global__ void b_exact(float *x, int n) {
  int row = blockIdx.x * blockDim.x + threadIdx.x, column = blockIdx.y * blockDim.y + threadIdx.y;
  x[row * n + column] += row;
}

// CHECK-LABEL: kernel c_tile
// CHECK-NOT: offer
// CHECK: refusal swap-axes axis=y scope=indices: a block's threads work together
// CHECK-NOT: offer
__global__ void c_tile(float *x, int n) {
  int row = blockIdx.x * blockDim.x + threadIdx.x, column = blockIdx.y * blockDim.y + threadIdx.y;
  __shared__ float tile[32][9];
  tile[row % 32][column % 8] = x[row * n + column];
  __syncthreads();
  x[row * n + column] -= tile[row % 32][0];
}

// CHECK-LABEL: kernel d_destructor
// CHECK: refusal swap-axes axis=y scope=indices: it uses a thread's place in its block
// CHECK: offer swap-axes axis=y scope=threads
// CHECK: + if (threadIdx.y == 1 && threadIdx.x == 0)
struct Mark {
  float *flags;
  __device__ ~Mark() {
    if (threadIdx.x == 1 && threadIdx.y == 0)
      flags[blockIdx.y * gridDim.x + blockIdx.x] = 1;
  }
};
__global__ void d_destructor(float *x, float *flags, int n) {
  int row = blockIdx.x * blockDim.x + threadIdx.x, column = blockIdx.y * blockDim.y + threadIdx.y;
  Mark mark{flags};
  x[row * n + column] += row;
}

// CHECK-LABEL: kernel e_shuffle
// CHECK-NEXT: refusal swap-axes: the lanes of a warp work together
__global__ void e_shuffle(float *x, int n) {
  int row = blockIdx.x * blockDim.x + threadIdx.x, column = blockIdx.y * blockDim.y + threadIdx.y;
  x[row * n + column] = __shfl_xor_sync(~0u, x[row * n + column], 1);
}

// CHECK-LABEL: kernel f_unguarded
// CHECK-NEXT: refusal swap-axes axis=y scope=indices: the new grid could have more threads
__global__ void f_unguarded(float *x, int n) {
  int row = blockIdx.x * blockDim.x + threadIdx.x, column = blockIdx.y * blockDim.y + threadIdx.y;
  x[row * n + column] += row;
}

void runAll(int n, int m) {
  dim3 block(32, 8);
  dim3 grid((n + 31) / 32, (m + 7) / 8);
  a_columns<<<grid, block>>>(buffer<float>(n * m), n, m);
  b_exact<<<dim3(2, 4), dim3(32, 8)>>>(buffer<float>(64 * 32), 32);
  c_tile<<<dim3(2, 4), dim3(32, 8)>>>(buffer<float>(64 * 32), 32);
  d_destructor<<<dim3(2, 4), dim3(32, 8)>>>(buffer<float>(64 * 32), zeros<float>(8), 32);
  e_shuffle<<<dim3(2, 4), dim3(32, 8)>>>(buffer<float>(64 * 32), 32);
  f_unguarded<<<dim3(1, m), dim3(32, 8)>>>(buffer<float>(32 * 8 * m), 8 * m);
}
