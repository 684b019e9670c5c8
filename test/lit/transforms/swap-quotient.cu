// RUN: try-transform --run -t swap-quotient %s | FileCheck %s
// RUN: try-transform --light -t swap-quotient --then swap-quotient -k a_flat %s | FileCheck %s --check-prefix=ONCE
// ONCE: kernel a_flat
// ONCE-NOT: + swap-quotient

// CHECK-LABEL: kernel a_flat
// CHECK: offer swap-quotient line={{[0-9]+}}: exact
// CHECK-NOT: assumes
// CHECK: + int row = i / columns, column = i % columns;
__global__ void a_flat(float *x, int rows, int columns) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= rows * columns)
    return;
  int row = i % rows, column = i / rows;
  x[row * columns + column] += row;
}

// CHECK-LABEL: kernel b_strided
// CHECK: assumes: count is a multiple of rows
// CHECK: + x[i / (count / rows) * columns + i % (count / rows)] *= 2;
__global__ void b_strided(float *x, int count, int rows, int columns) {
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += gridDim.x * blockDim.x)
    x[i % rows * columns + i / rows] *= 2;
}

// CHECK-LABEL: kernel c_in_block
// CHECK: + int row = blockIdx.x * 8 + threadIdx.x / 8, column = threadIdx.x % 8;
__global__ void c_in_block(float *x, int columns) {
  int row = blockIdx.x * 8 + threadIdx.x % 8, column = threadIdx.x / 8;
  x[row * columns + column] += row;
}

// CHECK-LABEL: kernel d_transposes
// CHECK-NEXT: refusal {{.*}} uses the flat index itself
__global__ void d_transposes(const float *x, float *y, int rows, int columns) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < rows * columns)
    y[i] = x[i % rows * columns + i / rows];
}

// CHECK-LABEL: kernel e_part
// CHECK-NEXT: refusal {{.*}} it is not certain that a launch takes every index
__global__ void e_part(float *x, int rows, int columns) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < rows * columns)
    x[i % rows * columns + i / rows] += 1;
}

void runAll(int n, int m) {
  a_flat<<<(n * m + 63) / 64, 64>>>(buffer<float>(n * m), n, m);
  b_strided<<<2, 64>>>(buffer<float>(n * m), n * m, n, m);
  c_in_block<<<m, 64>>>(buffer<float>(64 * m), 8);
  d_transposes<<<(n * m + 63) / 64, 64>>>(buffer<float>(n * m), zeros<float>(n * m), n, m);
  e_part<<<1, 64>>>(buffer<float>(n * m), n, m);
}
