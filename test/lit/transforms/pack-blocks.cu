// RUN: try-transform --run -t pack-blocks -p 128 --observe 40000x6 --sizes 70x5,1x1,33x130 %s | FileCheck %s

// CHECK-LABEL: kernel a_rows
// CHECK: offer pack-blocks threads=128: exact
// CHECK: assumes: every launch has blocks of one row
// CHECK: run: passed
// CHECK: + const unsigned blockId = blockIdx.x * blockDim.y + threadIdx.y;
__global__ void a_rows(float *x, int m) {
  x[blockIdx.x * m + threadIdx.x] += blockIdx.x + 2 * gridDim.x + blockDim.x;
}

// CHECK-LABEL: kernel b_whole_warps
// CHECK: offer pack-blocks threads=128: exact
// CHECK-NOT: assumes
// CHECK: run: passed
// CHECK: dim3(32, 4)
__global__ void b_whole_warps(int *x) {
  const int i = blockIdx.x * 32 + threadIdx.x;
  x[i] += __shfl_xor_sync(0xffffffffu, x[i], 16);
}

// CHECK-LABEL: kernel c_shares
// CHECK-NEXT: refusal pack-blocks threads=128: the threads of each of its blocks work together
__global__ void c_shares(int *x) {
  __shared__ int first;
  if (threadIdx.x == 0)
    first = x[blockIdx.x * 4];
  __syncthreads();
  x[blockIdx.x * 4 + threadIdx.x] -= first;
}

// CHECK-LABEL: kernel d_part_of_a_warp
// CHECK-NEXT: refusal pack-blocks threads=128: the threads of each of its blocks work together
__global__ void d_part_of_a_warp(int *x) {
  const int i = blockIdx.x * 4 + threadIdx.x;
  x[i] += __shfl_sync(0xf, x[i], 0);
}

// CHECK-LABEL: kernel e_large
// CHECK-NOT: pack-blocks
__global__ void e_large(int *x) { x[blockIdx.x * 128 + threadIdx.x] += 1; }

void runAll(int n, int m) {
  a_rows<<<n, m>>>(buffer<float>(n * m), m);
  b_whole_warps<<<n, 32>>>(buffer<int>(n * 32));
  c_shares<<<n, 4>>>(buffer<int>(n * 4));
  d_part_of_a_warp<<<n, 4>>>(buffer<int>(n * 4));
  e_large<<<1, 128>>>(buffer<int>(128));
}
