// Trusting a cast, as nvcc does, leaves constant initialisers alone and aligns what is cast.
// RUN: try-fixes %s search --ptx --nvcc table:64:256 local:64:256:1 member:64:256 | FileCheck %s

__constant__ unsigned char raw[64];
static __device__ const float *const floats = (const float *)raw;

// CHECK-LABEL: kernel table
// CHECK: ld.const{{.*}}[raw+4]
__global__ void table(float *out) { out[blockIdx.x * blockDim.x + threadIdx.x] = floats[1]; }

// CHECK-LABEL: kernel local
// CHECK: .local .align 16
// CHECK: ld.local.v
__global__ void local(float4 *out, int n) {
  float few[3] = {}, many[16] = {};
  few[n] = many[n] = threadIdx.x;
  out[blockIdx.x * blockDim.x + threadIdx.x] = *(float4 *)&many[4 * (int)few[n + 1]];
}

struct Four {
  float values[4];
};
// CHECK-LABEL: kernel member
// CHECK-NOT: ld.param.v4
__global__ void member(float4 *out, int pad, Four in) {
  out[blockIdx.x * blockDim.x + threadIdx.x] = *(float4 *)&in.values[0];
}
