// RUN: try-transform --run --sizes 7x3,1x1,8x8 -t rehome-arrays --lead local-array %s | FileCheck %s

// CHECK-LABEL: kernel table
// CHECK: offer rehome-arrays way=static: exact
// CHECK: run: passed
// CHECK: + static const int squares[] = {0, 1, 4, 9};
__global__ void table(int *v) {
  int squares[] = {0, 1, 4, 9};
  v[threadIdx.x] = squares[v[threadIdx.x] & 3];
}

// CHECK-LABEL: kernel bounded
// CHECK: offer rehome-arrays way=unroll: exact
// CHECK-NOT: assumes
// CHECK: run: passed
// CHECK: +{{ *}}#pragma unroll
// CHECK-NEXT: + for (int i = 0; i < Most; ++i) {
// CHECK-NEXT: + if (i >= n)
// CHECK-NEXT: + break;
constexpr int Most = 8;
__global__ void bounded(float *v, int n) {
  float sums[Most];
  for (int i = 0; i < n; ++i)
    sums[i] = v[i] * threadIdx.x;
  float total = 0;
#pragma unroll 1
  for (int i = 0; i < n; ++i) {
    total = total * total + sums[i];
  }
  v[Most + threadIdx.x] = total;
}

// CHECK-LABEL: kernel histogram
// CHECK: offer rehome-arrays way=select: exact
// CHECK: run: passed
// CHECK: + addToElement(bins, v[k] & 7, 1);
// CHECK: + setElement(bins, n & 7, elementAt(bins, n & 7) * 3);
// CHECK: offer rehome-arrays way=share: exact
// CHECK: run: passed
// CHECK: + __shared__ int bins[8][blockThreads];
// CHECK: + bins[v[k] & 7][column]++;
__global__ void histogram(const int *v, int *out, int n) {
  int bins[8] = {};
  for (int k = threadIdx.y; k < n; ++k)
    bins[v[k] & 7]++;
  bins[n & 7] *= 3;
  out[threadIdx.y * 8 + threadIdx.x] = bins[threadIdx.x] + bins[0];
}

__device__ void fill(int *to, int at) { to[at] = 1; }

// CHECK-LABEL: kernel escapes
// CHECK-NEXT: refusal rehome-arrays way=select: {{.*}} as a whole
// CHECK-NEXT: refusal rehome-arrays way=share: the source does not fix the size of a block
__global__ void escapes(int *v) {
  int marks[4] = {};
  fill(marks, v[0] & 3);
  v[1] = marks[v[0] & 1];
}

void runTable(int, int) { table<<<1, 8>>>(buffer<int>(8)); }
void runBounded(int n, int) { bounded<<<1, 4>>>(buffer<float>(12, 0, 0.2), n); }
void runHistogram(int n, int) { histogram<<<1, dim3(8, 2)>>>(buffer<int>(n), zeros<int>(16), n); }
void runEscapes(int n, int) { escapes<<<1, n / n>>>(buffer<int>(2)); }
