// RUN: try-transform -t privatise-atomics --run --observe 1000000x16 --sizes 300x45,1x1,70x16 %s \
// RUN:   | grep -v '^ // ' | FileCheck %s

// The copy has the 16 bins that were seen. A run with 45 sends the others to global memory.
// CHECK-LABEL: kernel histogram
// CHECK: offer privatise-atomics: rounding
// CHECK: +  constexpr unsigned privateSlots = 16;
// CHECK: +  __shared__ unsigned blockCounts[privateSlots];
// CHECK: atomicAdd(&blockCounts[slot], 1u);
// CHECK: atomicAdd(&counts[slot], 1.0f);
// CHECK: offer privatise-atomics stride: rounding
// CHECK: launch: grid (min(grid.x, 1024)
__global__ void histogram(const unsigned *keys, float *counts, int n, int bins) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  atomicAdd(&counts[keys[i] % bins], 1.0f);
}
void runHistogram(int n, int m) {
  histogram<<<(n + 39) / 40, 40>>>(buffer<unsigned>(n), buffer<float>(m), n, m);
}

// The table is shorter than its copy, whose untouched entries must not be handed in.
// CHECK-LABEL: kernel lowest
// CHECK: offer privatise-atomics: exact
// CHECK: blockLeast[slot] = INT_MAX;
// CHECK-NOT: offer
__global__ void lowest(const unsigned char *keys, const int *values, int *least, int n) {
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x)
    atomicMin(least + keys[i], values[i]);
}
void runLowest(int n, int) {
  lowest<<<2, 64>>>(buffer<unsigned char>(n, 0, 9), buffer<int>(n), buffer<int>(10), n);
}

// CHECK-LABEL: kernel ownElement
// CHECK-NOT: offer
__global__ void ownElement(const float *in, float *out) {
  atomicAdd(&out[blockIdx.x * blockDim.x + threadIdx.x], in[threadIdx.x]);
}

// CHECK-LABEL: kernel readsTable
// CHECK-NOT: offer
__global__ void readsTable(const int *keys, int *counts) {
  if (counts[0] < 100) atomicAdd(&counts[keys[threadIdx.x]], 1);
}

// CHECK-LABEL: kernel returnsAndWaits
// CHECK-NEXT: refusal privatise-atomics: threads that return early would have to stay
__global__ void returnsAndWaits(const int *keys, int *counts, int n) {
  if (threadIdx.x >= n) return;
  __syncthreads();
  atomicAdd(&counts[keys[threadIdx.x]], 1);
}
