// try-transform --run must notice each way in which an edit can be wrong.
//
// RUN: sed -e 's|^ *// right: ||' -e '/replaced$/d' %s > %t.right.cu
// RUN: try-transform --run --no-diff --against %t.right.cu %s | FileCheck %s --check-prefix=RIGHT
// RUN: sed -e 's|^ *// wrong: ||' -e '/replaced$/d' %s > %t.wrong.cu
// RUN: not try-transform --run --no-diff --against %t.wrong.cu %s | FileCheck %s
// RIGHT-COUNT-7: run: passed

__constant__ float Scale[2];

// CHECK-LABEL: kernel a_tail
// CHECK: run: FAILED: at 70x45, it reaches byte 280 of buffer 1, which has 280
__global__ void a_tail(float *x, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) // replaced
  // right: if (n > i)
  // wrong: if (i <= n)
    x[i] *= Scale[1];
}

// CHECK-LABEL: kernel b_rounding
// CHECK: run: FAILED: at 70x45, element {{[0-9]+}} of buffer 1 is
__global__ void b_rounding(float *x, int n) {
  for (int i = threadIdx.x; i < n; i += blockDim.x)
    x[i] = expf(x[i]) / 3; // replaced
    // right: x[i] = expf(x[i]) / 3.0f;
    // wrong: x[i] = expf(x[i]) * (1 / 3.0f);
}

// CHECK-LABEL: kernel c_barrier
// CHECK: run: FAILED: at 70x45, element 0 of buffer 2 is
__global__ void c_barrier(int *x) {
  __shared__ int tile[64];
  tile[threadIdx.x] = x[threadIdx.x];
  int count = __syncthreads_count(x[threadIdx.x] > 0); // replaced
  // right: int count = 64 - __syncthreads_count(x[threadIdx.x] <= 0);
  // wrong: int count = 0;
  x[threadIdx.x] = tile[63 - threadIdx.x] + count;
}

// CHECK-LABEL: kernel d_alignment
// CHECK: run: FAILED: at 70x45, it makes a misaligned access
__global__ void d_alignment(int *x) {
  x[0] = x[1] * x[2]; // replaced
  // right: x[0] = x[2] * x[1];
  // wrong: int2 both = *(int2 *)(x + 1); x[0] = both.x * both.y;
}

// CHECK-LABEL: kernel e_launch
// CHECK: run: FAILED: at 70x45, the host launches <<<2, 32, 0>>>, and the proposal says <<<1, 32, 0>>>
__global__ void e_launch(int *x) { x[threadIdx.x] = 1; }

// CHECK-LABEL: kernel f_size
// CHECK: run: FAILED: at 1x1, element 0 of buffer 2 is 1, not 0
__global__ void f_size(int *x, int n) {
  x[0] = n > 1; // replaced
  // right: x[0] = n >= 2;
  // wrong: x[0] = 1;
}

// A launch after faulty ones is judged by itself.
// CHECK-LABEL: kernel g_innocent
// CHECK: run: passed
__global__ void g_innocent(int *x) { atomicAdd(x, __shfl_xor_sync(~0u, x[threadIdx.x + 1], 1)); }

void run(int n, int m) {
  float *x = buffer<float>(n);
  int *y = buffer<int>(64);
  const float scale[2] = {2, 3};
  cudaMemcpyToSymbol(Scale, scale, sizeof scale);
  a_tail<<<(n + 31) / 32, 32>>>(x, n);
  b_rounding<<<1, 32>>>(x, n);
  c_barrier<<<1, 64>>>(y);
  d_alignment<<<1, 1>>>(y);
  e_launch<<<1, 32>>>(y); // replaced
  // right: e_launch<<<dim3(1), 32>>>(y);
  // wrong: e_launch<<<2, 32>>>(y);
  f_size<<<1, 1>>>(y, n);
  g_innocent<<<1, 32>>>(y);
}
