// What an edit cannot see or follow keeps it from being made without --unsafe.
// RUN: %copy
// RUN: gpuopt fix a.cu | grep -c fixed: | grep -x 2
// RUN: FileCheck %s <a.cu
// RUN: gpuopt fix --unsafe a.cu | FileCheck %s --check-prefix=SAID
#ifndef GUARD
#define GUARD
#define FILL t[threadIdx.x][threadIdx.y] = a[threadIdx.y * 32 + threadIdx.x]; __syncthreads()
#define ADD v[row * 1024 + col] += extra

// CHECK: {{^}}  __shared__ float t[32][32 + 1]; // plain
__global__ void plain(float *o, const float *a) {
  __shared__ float t[32][32]; // plain
  FILL;
  o[threadIdx.x] = t[threadIdx.y][threadIdx.x];
}

// CHECK: {{^}}  __shared__ __align__(16) float t[32][32]; // wide
// SAID-DAG: takes the address of an element of t
__global__ void wide(float4 *o, const float *a) {
  __shared__ __align__(16) float t[32][32]; // wide
  FILL;
  o[threadIdx.x] = reinterpret_cast<float4 &>(t[threadIdx.y][threadIdx.x % 8 * 4]);
}

// CHECK: {{^}}  __shared__ float t[32][32]; // referred
__global__ void referred(float *o, const float *a) {
  __shared__ float t[32][32]; // referred
  FILL;
  float &first = t[0][0];
  o[threadIdx.x] = (&first)[threadIdx.y * 32 + threadIdx.x];
}

// CHECK: {{^}}  __shared__ float t[32][32]; // skipping
// SAID-DAG: which this build skips, does not depend on the layout of t
__global__ void skipping(float *o, const float *a) {
  __shared__ float t[32][32]; // skipping
  FILL;
#ifdef FLAT
  o[threadIdx.x] = (&t[0][0])[threadIdx.y * 32 + threadIdx.x];
#else
  o[threadIdx.x] = t[threadIdx.y][threadIdx.x];
#endif
}

// CHECK: {{^}}  int row = blockIdx.y {{.*}} // seen
__global__ void seen(float *v, float extra) {
  int row = blockIdx.x * blockDim.x + threadIdx.x; // seen
  int col = blockIdx.y * blockDim.y + threadIdx.y;
  ADD;
}

// CHECK: {{^}}  int row = blockIdx.x {{.*}} // twice
// SAID-DAG: may launch it, under an #if
__global__ void twice(float *v, float extra) {
  int row = blockIdx.x * blockDim.x + threadIdx.x; // twice
  int col = blockIdx.y * blockDim.y + threadIdx.y;
  ADD;
}

// CHECK: {{^}}  int row = blockIdx.x {{.*}} // optional
__global__ void optional(float *v, float extra) {
  int row = blockIdx.x * blockDim.x + threadIdx.x; // optional
  int col = blockIdx.y * blockDim.y + threadIdx.y;
#ifdef MORE
  extra += threadIdx.x;
#endif
  ADD;
}

// CHECK: {{^}}  int row = blockIdx.x {{.*}} // assembly
// SAID-DAG: assembly or code under an #if reads the thread's indices too
__global__ void assembly(float *v) {
  int row = blockIdx.x * blockDim.x + threadIdx.x; // assembly
  int col = blockIdx.y * blockDim.y + threadIdx.y, extra;
  asm("mov.u32 %0, %%tid.x;" : "=r"(extra));
  ADD;
}

void launch(float *v) {
  const dim3 block(32, 32);
  plain<<<64, block>>>(v, v);
  wide<<<64, block>>>(reinterpret_cast<float4 *>(v), v);
  referred<<<64, block>>>(v, v);
  skipping<<<64, block>>>(v, v);
  seen<<<dim3(16, 32), block>>>(v, 1);
  optional<<<dim3(16, 32), block>>>(v, 1);
  assembly<<<dim3(16, 32), block>>>(v);
#ifdef BIG
  twice<<<dim3(64, 32), block>>>(v, 1);
#else
  twice<<<dim3(16, 32), block>>>(v, 1);
#endif
}
#endif
