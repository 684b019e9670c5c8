// No array is padded where code depends on its layout or a limit would be passed, even with --unsafe.
// RUN: %copy && cp a.cu old.cu
// RUN: gpuopt fix --unsafe a.cu | FileCheck %s --implicit-check-not=fixed:
// RUN: sed 's/first.95..64/& + 1/' old.cu | cmp - a.cu
#define TURN(t) t[threadIdx.y][threadIdx.x] = v[threadIdx.x]; __syncthreads(); v[threadIdx.x] = t[threadIdx.x][threadIdx.y]

// There is room for one padding.
// CHECK: fixed: pad each row of first
// CHECK: more than 48 KiB
__global__ void twoArrays(float *v) {
  __shared__ float first[95][64];
  __shared__ float second[95][64];
  TURN(first);
  TURN(second);
}

// CHECK: more than 48 KiB
__global__ void withDynamic(float *v) {
  __shared__ float tile[32][32];
  extern __shared__ float rest[];
  rest[threadIdx.x] = v[0];
  TURN(tile);
  v[threadIdx.x] += rest[31 - threadIdx.x];
}

// CHECK: is declared by a macro
#define SQUARE(name, n) __shared__ float name[n][n]; const int stride = n
__global__ void inMacro(float *v) {
  SQUARE(tile, 32);
  TURN(tile);
  v[threadIdx.y * stride + threadIdx.x] += 1;
}

// CHECK: or a row of it as a whole
__global__ void rangeFor(float *v) {
  __shared__ float tile[32][32];
  TURN(tile);
  for (float each : tile[threadIdx.y])
    v[threadIdx.x] += each;
}

// CHECK: or a row of it as a whole
template <int N> __device__ float lastOf(const float (&row)[N]) { return row[N - 1]; }
__global__ void byLength(float *v) {
  __shared__ float tile[32][32];
  TURN(tile);
  v[threadIdx.x] += lastOf(tile[threadIdx.y]);
}

// CHECK: takes the address of an element
__device__ float4 loadFour(const float *at) { return *reinterpret_cast<const float4 *>(at); }
__global__ void wide(float *v) {
  __shared__ __align__(16) float tile[32][32];
  TURN(tile);
  v[threadIdx.x] += loadFour(&tile[threadIdx.y][threadIdx.x % 8 * 4]).w;
}

// CHECK: takes the address of an element
__device__ float after(const float &element) { return (&element)[32]; }
__global__ void byReference(float *v) {
  __shared__ float tile[32][32];
  TURN(tile);
  v[threadIdx.x] += after(tile[threadIdx.y / 2][threadIdx.x]);
}

void launch(float *v) {
  const dim3 block(32, 32);
  twoArrays<<<64, block>>>(v);
  withDynamic<<<64, block, 44 * 1024>>>(v);
  inMacro<<<64, block>>>(v);
  rangeFor<<<64, block>>>(v);
  byLength<<<64, block>>>(v);
  byReference<<<64, block>>>(v);
  wide<<<64, block>>>(v);
}
