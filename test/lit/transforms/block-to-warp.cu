// RUN: try-transform -t block-to-warp -p warps=8 --run --observe 400000x45 --sizes 1200x45,1x1,70x2 %s \
// RUN:   | grep -v '^ // ' | FileCheck %s

// Each old block's result stays in its place, also where it had fewer threads than a warp.
// CHECK-LABEL: kernel sums
// CHECK: offer block-to-warp warps=8: rounding
// CHECK: launch: grid (divide-up(grid.x, 8), grid.y, grid.z) block (256, block.y, block.z) shared 0
// CHECK: +  for (unsigned thread = lane; thread < threadCount; thread += 32) {
// CHECK: +    total += partial;
// CHECK: +  total = {{lane}}Sum<32>(total);
// CHECK: out[block] = total;
__global__ void sums(const float *in, float *out, unsigned n) {
  extern __shared__ float part[];
  unsigned t = threadIdx.x;
  unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  float own = i < n ? in[i] : 0;
  part[t] = own;
  __syncthreads();
  for (unsigned s = blockDim.x / 2; s > 0; s >>= 1) {
    if (t < s) part[t] = own = own + part[t + s];
    __syncthreads();
  }
  if (t == 0) out[blockIdx.x] = own;
}
void runSums(int n, int m) {
  const int threads = m > 10 ? 128 : 8, blocks = (n + threads - 1) / threads;
  sums<<<blocks, threads, threads * 4>>>(buffer<float>(n), zeros<float>(blocks), n);
}

// All threads use the result, so a second loop follows.
// CHECK-LABEL: kernel lower
// CHECK: offer block-to-warp warps=8: exact
// CHECK: overall = {{lane}}Min<32>(overall);
// CHECK: __syncwarp();
// CHECK: for (unsigned thread = lane;
__global__ void lower(int *a, int cols) {
  __shared__ int least[64];
  const int t = threadIdx.x;
  int *row = a + blockIdx.x * cols;
  least[t] = 1000;
  __syncthreads();
  for (int j = t; j < cols; j += blockDim.x) least[t] = min(least[t], row[j]);
  __syncthreads();
  for (int s = 32; s > 0; s /= 2) {
    if (t < s) least[t] = min(least[t], least[t + s]);
    __syncthreads();
  }
  const int floor = least[0];
  for (int j = t; j < cols; j += blockDim.x) row[j] -= floor;
}
void runLower(int n, int m) { lower<<<n / 100 + 1, 64>>>(buffer<int>((n / 100 + 1) * m * 3), m * 3); }

// CHECK-LABEL: kernel keepsValue
// CHECK-NEXT: refusal block-to-warp warps=8: each thread keeps x across a barrier
__global__ void keepsValue(float *a) {
  __shared__ float v[256];
  const float x = a[blockIdx.x * 256 + threadIdx.x];
  v[threadIdx.x] = x;
  __syncthreads();
  for (unsigned s = 128; s > 0; s /= 2) {
    if (threadIdx.x < s) v[threadIdx.x] += v[threadIdx.x + s];
    __syncthreads();
  }
  a[blockIdx.x * 256 + threadIdx.x] = x / v[0];
}
