// nvcc moves 16 bytes at once through a cast, however the array was declared.
// RUN: gpuopt lint %s -- -arch=sm_90 2>&1 | FileCheck %s --implicit-check-not=warning: --implicit-check-not=error:
// CHECK: 0 errors and 0

extern __shared__ short tile[];

template <class Wide> __device__ void stage(const short *in) {
  *reinterpret_cast<Wide *>(&tile[threadIdx.x * 8]) = *((const Wide *)in + threadIdx.x);
}

__global__ void copies(const short *in, int4 *out) {
  stage<int4>(in);
  __syncthreads();
  out[threadIdx.x] = *((int4 *)&tile[0] + (threadIdx.x ^ 32));
}
