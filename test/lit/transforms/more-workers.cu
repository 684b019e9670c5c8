// RUN: try-transform --run -t more-workers -p 264 --sizes 70x1,1x1 %s \
// RUN:   | grep -v '^ //' | FileCheck %s
// RUN: try-transform --run -t more-workers -k c_returns --sizes 1x1 %s | FileCheck %s --check-prefix=REFUSED

// CHECK-LABEL: kernel a_block_draws
// CHECK: offer more-workers grid=264: exact
// CHECK: assumes: the kernel is written for any number of blocks
// CHECK: run: passed
// CHECK: + if (blockIdx.x >= unsigned(blocksAskedFor) && (threadIdx.x == 0))
__global__ void a_block_draws(int *rows, int *next, int n) {
  __shared__ int row;
  while (true) {
    if (threadIdx.x == 0)
      row = atomicAdd(next, 1);
    __syncthreads();
    if (row >= n)
      break;
    rows[row * blockDim.x + threadIdx.x] += row;
    __syncthreads();
  }
}

// CHECK-LABEL: kernel a_nested_test
// CHECK: run: passed
// CHECK: + if (blockIdx.x >= unsigned(blocksAskedFor) && (threadIdx.x == 0))
__global__ void a_nested_test(int *rows, int *next, int n) {
  __shared__ int row;
  while (true) {
    if (threadIdx.x == 0) {
      row = n;
      if (n > 0)
        row = atomicAdd(next, 1);
    }
    __syncthreads();
    if (row >= n)
      break;
    rows[row * blockDim.x + threadIdx.x] += row;
    __syncthreads();
  }
}

// CHECK-LABEL: kernel b_thread_draws
// CHECK: run: passed
// CHECK: + if (blockIdx.x >= unsigned(blocksAskedFor))
__global__ void b_thread_draws(int *x, int *next, int n) {
  for (int i = atomicAdd(next, 2); i < n; i = atomicAdd(next, 2))
    x[i] += i;
}

// CHECK-LABEL: kernel c_returns
// CHECK-NOT: offer
// REFUSED: refusal more-workers {{.*}}: it returns early
__global__ void c_returns(int *x, int *next, int n) {
  for (;;) {
    const int i = atomicAdd(next, 1);
    if (i >= n)
      return;
    x[i] += i;
  }
}

// CHECK-LABEL: kernel d_knows_its_block
// CHECK-NOT: more-workers
__global__ void d_knows_its_block(int *x, int *next, int n) {
  for (int i = atomicAdd(next, 1); i < n; i = atomicAdd(next, 1))
    atomicAdd(&x[blockIdx.x], 0);
}

__global__ void e_only_counts(int *next) {
  for (int i = 0; i < 2; ++i)
    atomicAdd(next, 1);
}

void runAll(int n, int) {
  a_block_draws<<<2, 8>>>(buffer<int>(n * 8), zeros<int>(1), n);
  a_nested_test<<<2, 8>>>(buffer<int>(n * 8), zeros<int>(1), n);
  b_thread_draws<<<2, 8>>>(buffer<int>(n), zeros<int>(1), n);
  c_returns<<<2, 8>>>(buffer<int>(n), zeros<int>(1), n);
  d_knows_its_block<<<2, 8>>>(zeros<int>(2), zeros<int>(1), n);
  e_only_counts<<<2, 8>>>(zeros<int>(1));
}
