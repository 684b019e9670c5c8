// RUN: try-transform -t shuffle-tree --run --sizes 300x45,1x1,70x2 %s | grep -v '^ // ' | FileCheck %s

// CHECK-LABEL: kernel interleaved
// CHECK: offer shuffle-tree: rounding
// CHECK: assumes: in every launch, the reduction takes in each thread of the block once
// CHECK: +  T partial = i < n ? in[i] : 0;
// CHECK: +  partial = {{block}}Sum(partial);
template <class T> __global__ void interleaved(const T *in, T *out, unsigned n) {
  extern __shared__ unsigned char raw[];
  T *sums = reinterpret_cast<T *>(raw);
  unsigned t = threadIdx.x, i = blockIdx.x * blockDim.x + t;
  sums[t] = i < n ? in[i] : 0;
  __syncthreads();
  for (unsigned s = 1; s < blockDim.x; s *= 2) {
    if (t % (2 * s) == 0) sums[t] += sums[t + s];
    __syncthreads();
  }
  if (t == 0) out[blockIdx.x] = sums[0];
}
void runInterleaved(int n, int m) {
  const int threads = m > 10 ? 128 : 8, blocks = (n + threads - 1) / threads;
  interleaved<<<blocks, threads, threads * 4>>>(buffer<float>(n), zeros<float>(blocks), n);
}

// CHECK-LABEL: kernel unrolled
// CHECK: offer shuffle-tree: exact
// CHECK-NOT: assumes
// CHECK: +  own = partial;
__global__ void unrolled(const int *in, int *out) {
  __shared__ int sums[128];
  const int t = threadIdx.x;
  int own = in[blockIdx.x * 128 + t];
  sums[t] = own;
  __syncthreads();
  if (t < 64) sums[t] = own = own + sums[t + 64];
  __syncthreads();
  if (t < 32) {
    volatile int *v = sums;
    for (int s = 32; s > 0; s >>= 1) v[t] = own = own + v[t + s];
  }
  if (t == 0) out[blockIdx.x] = own;
}
void runUnrolled(int n, int) { unrolled<<<n % 5 + 1, 128>>>(buffer<int>(640), zeros<int>(5)); }

// One array serves two trees, in a block of two dimensions whose size is no power of two.
// CHECK-LABEL: kernel twice
// CHECK: partial = {{block}}Max(partial);
// CHECK: partial = {{block}}Sum(partial);
__device__ void addUp(float *v, int t) {
  for (int s = 1; s < 60; s *= 2) {
    const int at = 2 * s * t;
    if (at + s < 60) v[at] = v[at] + v[at + s];
    __syncthreads();
  }
}
__global__ void twice(float *a) {
  __shared__ float cache[60];
  const int t = threadIdx.y * blockDim.x + threadIdx.x;
  cache[t] = a[t];
  __syncthreads();
  int half = 32;
  while (half != 0) {
    if (t < half && t + half < 60 && cache[t + half] > cache[t]) cache[t] = cache[t + half];
    __syncthreads();
    half /= 2;
  }
  const float top = cache[0];
  __syncthreads();
  cache[t] = top - a[t];
  __syncthreads();
  addUp(cache, t);
  a[t] /= cache[0];
}
void runTwice(int, int) { twice<<<1, dim3(12, 5)>>>(buffer<float>(60)); }

// A constructor's initialisers lie in no statement.
// CHECK-LABEL: kernel constructs
// CHECK: offer shuffle-tree: exact
struct Row {
  const int *cells;
  __device__ Row(const int *first) : cells(first) {}
};
__global__ void constructs(const int *in, int *out) {
  __shared__ int sums[64];
  sums[threadIdx.x] = Row(in).cells[threadIdx.x];
  __syncthreads();
  for (unsigned s = 32; s > 0; s /= 2) {
    if (threadIdx.x < s) sums[threadIdx.x] += sums[threadIdx.x + s];
    __syncthreads();
  }
  if (threadIdx.x == 0) *out = sums[0];
}
void runConstructs(int, int) { constructs<<<1, 64>>>(buffer<int>(64), zeros<int>(1)); }

#define TREE(Start, End)                                                                           \
  __shared__ float v[256];                                                                         \
  v[threadIdx.x] = a[threadIdx.x];                                                                 \
  __syncthreads();                                                                                 \
  for (unsigned s = Start; s > End; s /= 2) {                                                      \
    if (threadIdx.x < s) v[threadIdx.x] += v[threadIdx.x + s];                                     \
    __syncthreads();                                                                               \
  }

// CHECK-LABEL: kernel stopsEarly
// CHECK-NOT: offer
__global__ void stopsEarly(float *a) {
  TREE(blockDim.x / 2, 1)
  a[0] = v[0];
}

// CHECK-LABEL: kernel readsPartials
// CHECK-NEXT: refusal shuffle-tree: line [[@LINE+3]] needs more of v
__global__ void readsPartials(float *a) {
  TREE(blockDim.x / 2, 0)
  a[threadIdx.x] = v[threadIdx.x];
}

// CHECK-LABEL: kernel leavesEarly
// CHECK-NEXT: refusal shuffle-tree: some threads may return at line [[@LINE+2]]
__global__ void leavesEarly(float *a, int n) {
  if (threadIdx.x >= n) return;
  TREE(blockDim.x / 2, 0)
  a[0] = v[0];
}
