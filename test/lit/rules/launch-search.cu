// RUN: try-fixes %s search toldItsThreads:4000:128:900,128 toldItsTiles:64:256:64 \
// RUN:   toldItsItems:2500:100:25,4 findsItsItems:2500:60:15 rowPerBlock:4000:128:128 \
// RUN:   repeats:64:256:256 squareSide:100:16x16:64,16 table:64:256:4000 \
// RUN:   | FileCheck %s --implicit-check-not=passes --implicit-check-not=failed

extern __shared__ float tile[];

// A block keeps its row, and the argument that stands for blockDim.x follows it.
// CHECK-LABEL: kernel toldItsThreads
// CHECK-COUNT-3: passes
// CHECK: fix: launch 4000 blocks of 64 threads, with threads = 64
// CHECK: passes 64 at byte 12
// CHECK: fix: launch 4000 blocks of 32 threads, with threads = 32
// CHECK: passes 32 at byte 12
__global__ void toldItsThreads(float *x, int n, int threads) {
  for (int i = 0; i < n; i += threads)
    if (i + threadIdx.x < n)
      x[blockIdx.x * n + i + threadIdx.x] *= 2;
}

// CHECK-LABEL: kernel toldItsTiles
// CHECK: fix: launch 128 blocks of 128 threads, with tiles = 128 and 4096 bytes of shared memory
// CHECK: passes 128 at byte 16
// CHECK: passes 32 at byte 16
// CHECK: passes 16 at byte 16
__global__ void toldItsTiles(const float *x, float *sums, int tiles) {
  float sum = 0;
  for (int t = 0; t < tiles; ++t) {
    tile[threadIdx.x] = x[t * blockDim.x + threadIdx.x];
    __syncthreads();
    for (int i = 0; i < blockDim.x; ++i)
      sum += tile[i];
    __syncthreads();
  }
  sums[blockIdx.x * blockDim.x + threadIdx.x] = sum;
}

// Blocks hold whole items, and the 10000 items are shared out evenly.
// CHECK-LABEL: kernel toldItsItems
// CHECK: fix: launch 1000 blocks of 250 threads, with items = 10
// CHECK: passes 10 at byte 12
// CHECK: passes 5 at
// CHECK: passes 20 at
// CHECK: passes 40 at
__global__ void toldItsItems(float *x, int points, int items) {
  const int item = blockIdx.x * items + threadIdx.x / points;
  x[item * points + threadIdx.x % points] = item;
}

// CHECK-LABEL: kernel findsItsItems
// CHECK-NEXT: fix: launch 625 blocks of 240 threads{{$}}
__global__ void findsItsItems(float *x, int points) {
  const int item = blockIdx.x * (blockDim.x / points) + threadIdx.x / points;
  x[item * points + threadIdx.x % points] = item;
}

// Near misses: a row's length and a count of repeats that happen to equal the block's size.
// CHECK-LABEL: kernel rowPerBlock
// CHECK: fix: launch 4000 blocks of 32 threads{{$}}
__global__ void rowPerBlock(float *x, int n) {
  for (int i = threadIdx.x; i < n; i += blockDim.x)
    x[blockIdx.x * n + i] *= 2;
}

// CHECK-LABEL: kernel repeats
// CHECK-NEXT: fix: launch 128 blocks of 128 threads{{$}}
__global__ void repeats(float *x, int turns) {
  for (int t = 0; t < turns; ++t)
    x[blockIdx.x * blockDim.x + threadIdx.x] *= 0.5f;
}

// No other block is square, and a table's size is not the block's.
// CHECK-LABEL: kernel squareSide
// CHECK-NOT: fix: launch
__global__ void squareSide(float *x, int n, int side) {
  for (int j = threadIdx.y; j < n; j += side)
    for (int i = threadIdx.x; i < n; i += side)
      x[(blockIdx.x * n + j) * n + i] = 0;
}

// CHECK-LABEL: kernel table
// CHECK-NEXT: fix: launch 128 blocks of 128 threads{{$}}
__global__ void table(float *x, int n) {
  for (int r = 0; r < n; ++r) {
    if (threadIdx.x < 32)
      tile[threadIdx.x] = r;
    __syncthreads();
    x[blockIdx.x * blockDim.x + threadIdx.x] += tile[r & 2047];
  }
}
