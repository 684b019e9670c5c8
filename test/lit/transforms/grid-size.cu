// RUN: try-transform --run -t grid-size --observe 4000x3000 --sizes 70x45,1x1 %s | FileCheck %s

// CHECK-LABEL: kernel a_few
// CHECK: offer grid-size grid=[[BLOCKS:[0-9]+]]: exact
// CHECK-NOT: assumes
// CHECK: + a_few<<<[[BLOCKS]], 32>>>
__global__ void a_few(float *x, int n) {
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x)
    x[i] += i;
}

// CHECK-LABEL: kernel b_rows
// CHECK: offer grid-size
// CHECK-NOT: assumes
// CHECK: run: passed
__global__ void b_rows(float *x, int n, int m) {
  int row = blockIdx.x;
  while (row < m) {
    for (int i = threadIdx.x; i < n; i += blockDim.x)
      x[row * n + i] *= 2;
    row += gridDim.x;
  }
}

// CHECK-LABEL: kernel c_partial_sums
// CHECK: offer grid-size {{.*}}: rounding
// CHECK: assumes: the kernel is written for any number of blocks
__global__ void c_partial_sums(const float *x, float *total, int n) {
  float sum = 0;
  for (int i = blockIdx.x; i < n; i += gridDim.x)
    sum += x[i];
  atomicAdd(total, sum);
}

// CHECK-LABEL: kernel d_slot_per_block
// CHECK-NEXT: refusal grid-size: it uses blockIdx or gridDim for more than a grid-stride loop
__global__ void d_slot_per_block(const float *x, float *sums, int n) {
  for (int i = blockIdx.x; i < n; i += gridDim.x)
    sums[blockIdx.x] += x[i];
}

// CHECK-LABEL: kernel e_skips
// CHECK-NEXT: refusal grid-size
__global__ void e_skips(float *x, int n) {
  for (int i = blockIdx.x; i < n; i += 2 * gridDim.x)
    x[i] += 1;
}

__device__ int firstItem() { return blockIdx.x * blockDim.x + threadIdx.x; }

// CHECK-LABEL: kernel f_helped
// CHECK: offer grid-size {{.*}}: exact
// CHECK-NOT: assumes
// CHECK: run: passed
__global__ void f_helped(float *x, int n) {
  for (int i = firstItem(); i < n; i += gridDim.x * blockDim.x)
    x[i] += i;
}

// CHECK-LABEL: kernel g_helped_twice
// CHECK-NEXT: refusal grid-size: it uses blockIdx
__global__ void g_helped_twice(float *x, int n) {
  for (int i = firstItem(); i < n; i += gridDim.x * blockDim.x)
    x[i] += firstItem();
}

void runAll(int n, int m) {
  f_helped<<<8, 32>>>(buffer<float>(n * m), n * m);
  g_helped_twice<<<8, 32>>>(buffer<float>(n * m), n * m);
  a_few<<<8, 32>>>(buffer<float>(n * m), n * m);
  b_rows<<<2, 32>>>(buffer<float>(n * m), n, m);
  c_partial_sums<<<4, 1>>>(buffer<float>(n), zeros<float>(1), n);
  d_slot_per_block<<<4, 1>>>(buffer<float>(n), zeros<float>(4), n);
  e_skips<<<4, 1>>>(buffer<float>(n), n);
}
