// RUN: try-transform --run -t shuffle-scan --sizes 2x1 %s | FileCheck %s

template <int Copy> __device__ int warpScan(int value, volatile int *scratch, int lanes) {
  int place = 2 * threadIdx.x - (threadIdx.x & (lanes - 1));
  scratch[place] = 0;
  place += lanes;
  scratch[place] = value;
  for (int offset = 1; offset < lanes; offset *= 2) {
    __syncwarp();
    const int below = scratch[place - offset];
    __syncwarp();
    scratch[place] += below;
  }
  return scratch[place];
}

// CHECK-LABEL: kernel a_helper
// CHECK: offer shuffle-scan: exact
// CHECK: assumes: nothing reads what scanOfWarp leaves in scratch
// CHECK: run: passed
// CHECK: + int scanned = value;
// CHECK: + const int below = fromLaneBelo{{w}}(scanned, offset, lanes);
__device__ int scanOfWarp(int value, int *scratch, int lanes) {
  const int thread = threadIdx.x;
  int place = 2 * thread - thread % lanes;
  scratch[place] = 0;
  place += lanes;
  scratch[place] = value;
  for (int offset = 1; offset < lanes; offset *= 2) {
    __syncwarp();
    const int below = scratch[place - offset];
    __syncwarp();
    scratch[place] += below;
  }
  return scratch[place];
}
__global__ void a_helper(int *x) {
  __shared__ int scratch[128];
  int &own = x[blockIdx.x * 64 + threadIdx.x];
  own = scanOfWarp(own, scratch, 16);
  __syncthreads();
  if (threadIdx.x < 32)
    own = scanOfWarp(own, scratch, 16);
}

// CHECK-LABEL: kernel b_wider_than_a_warp
// CHECK-NOT: offer
__global__ void b_wider_than_a_warp(int *x) {
  __shared__ int scratch[128];
  x[threadIdx.x] = warpScan<0>(x[threadIdx.x], scratch, 64);
}

__global__ void c_some_lanes(int *x) {
  __shared__ int scratch[128];
  if (threadIdx.x < 8)
    x[threadIdx.x] = warpScan<1>(x[threadIdx.x], scratch, 8);
}

__global__ void d_reads_a_neighbour(int *x) {
  __shared__ int scratch[128];
  int place = 2 * threadIdx.x - threadIdx.x % 32;
  scratch[place] = 0;
  place += 32;
  scratch[place] = x[threadIdx.x];
  __syncthreads();
  x[threadIdx.x] = scratch[place - 1] + scratch[63];
}

void runHelper(int n, int) { a_helper<<<n, 64>>>(buffer<int>(n * 64)); }
void neverRun() {
  b_wider_than_a_warp<<<1, 64>>>(nullptr);
  c_some_lanes<<<1, 64>>>(nullptr);
  d_reads_a_neighbour<<<1, 64>>>(nullptr);
}
