// RUN: try-transform -t reduce-atomics --run --observe 1000000x4 --sizes 70x45,1x1,300x3 %s \
// RUN:   | grep -v '^ // ' | FileCheck %s

// Blocks of 48 threads end in half a warp, and the last block returns early.
// CHECK-LABEL: kernel dot
// CHECK: offer reduce-atomics warp: rounding
// CHECK: +  {{atomicAdd}}PerWarp(out, a[i] * b[i]);
// CHECK: offer reduce-atomics block: rounding
// CHECK: assumes: out overlaps no other buffer
// CHECK: +  [&] {
// CHECK: +  pending = {{block}}Sum(pending);
// CHECK: offer reduce-atomics block stride: rounding
// CHECK: launch: grid (min(grid.x, 1024)
// CHECK: continue;
__global__ void dot(const float *a, const float *b, float *out, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  atomicAdd(out, a[i] * b[i]);
}
void runDot(int n, int) {
  dot<<<(n + 47) / 48, 48>>>(buffer<float>(n), buffer<float>(n), buffer<float>(1), n);
}

// Only some lanes call, and the rows of a warp have different addresses.
// CHECK-LABEL: kernel rowPeaks
// CHECK: offer reduce-atomics thread: exact
// CHECK: +  int pending = INT_MIN;
// CHECK: offer reduce-atomics warp: exact
// CHECK: {{atomicMax}}PerAddress(&peaks[row], pending);
// CHECK-NOT: offer
__global__ void rowPeaks(const int *in, int *peaks, int rows, int cols) {
  const int row = blockIdx.x * blockDim.y + threadIdx.y;
  for (int col = threadIdx.x; col < cols; col += blockDim.x)
    if (row < rows && in[row * cols + col] % 3 != 0)
      atomicMax(&peaks[row], in[row * cols + col]);
}
void runRowPeaks(int n, int m) {
  rowPeaks<<<(n + 4) / 5, dim3(12, 5)>>>(buffer<int>(n * m), buffer<int>(n, -200, -90), n, m);
}

// The total is read, so the update cannot wait for the block's end.
// CHECK-LABEL: kernel readsBack
// CHECK: offer reduce-atomics warp: exact
// CHECK-NOT: offer
__global__ void readsBack(unsigned *count, unsigned *out) {
  atomicAdd(count, threadIdx.x);
  __syncthreads();
  out[threadIdx.x] = *count;
}
void runReadsBack(int, int) { readsBack<<<1, 40>>>(zeros<unsigned>(1), zeros<unsigned>(40)); }

// CHECK-LABEL: kernel signals
// CHECK-NEXT: refusal reduce-atomics: line [[@LINE+3]] may depend on when
__global__ void signals(float *data, int *done) {
  data[threadIdx.x] = 1;
  __threadfence();
  atomicAdd(done, 1);
}

// A result that is used, an address for each thread, and an update by one thread need no merging.
// CHECK-LABEL: kernel uncontended
// CHECK-NOT: offer
__global__ void uncontended(int *next, int *slots, int *blocks) {
  atomicAdd(&slots[atomicAdd(next, 1)], 1);
  if (threadIdx.x == 0) atomicAdd(blocks, 1);
}

// A member's initialiser and a statement expression use the result too.
// CHECK-LABEL: kernel takesTickets
// CHECK-NOT: offer
struct Ticket {
  int number;
  __device__ Ticket(int *next) : number(atomicAdd(next, 1)) {}
};
__global__ void takesTickets(int *next, int *other, int *out) {
  out[Ticket(next).number] = ({ atomicAdd(other, 1); });
}
