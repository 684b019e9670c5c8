// What nvcc accepts and Clang does not.
// RUN: %exits 1 gpuopt lint %s -- -DN=64 -DWidth=8 -Dsize=1 -arch=sm_100f | FileCheck %s
// CHECK: 1 error and 0 warnings in 8 kernels of 1 file{{$}}

#undef size
#include <cuda_fp16.h>
#include <vector>

static_assert(N == 64 && Width == 8);
#if __CUDA_ARCH_FAMILY_SPECIFIC__ != 1000 || defined(__CUDA_ARCH_FEAT_SM100_ALL)
#error The source must see the family's macros, and not the card's.
#endif

__managed__ int hits;
__device__ __managed__ float level = 2;
__global__ void managed() { hits = level; }

struct Pad { int count; float sum[8]; };
extern __shared__ Pad pad;
__global__ void dynamic(int *out) { pad.count = 1; __syncthreads(); *out = pad.count; }

constexpr char rounding[] = ".rz";
__global__ void pasted(float *v) { asm("add%1.f32 %0, %0, %0;" : "+f"(*v) : "C"(rounding)); }

__global__ void __maxnreg__(64) builtins(unsigned *p, float2 *v) {
  __nv_atomic_store_n(p, __nv_atomic_load_n(p + 1, __NV_ATOMIC_ACQUIRE), __NV_ATOMIC_RELEASE,
                      __NV_THREAD_SCOPE_BLOCK);
  __nv_atomic_thread_fence(__NV_ATOMIC_SEQ_CST, __NV_THREAD_SCOPE_DEVICE);
  p[2] = __nv_atomic_fetch_or(p + threadIdx.x, 1, __NV_ATOMIC_RELAXED, __NV_THREAD_SCOPE_DEVICE);
  v[0] = __ffma2_rn(v[1], v[2], v[3]);
}

__global__ void empty(half2 *h, double *d) { *h = {}; d[0] = nan(""); d[1] = nanf(""); }

struct Row {
  template <int I> __device__ float get(int k) { return I + k; }
};
template <class R> __global__ void pick(R r, float *out) { *out = r.get<2>(1); }
template __global__ void pick<Row>(Row, float *);

inline int hostOnly() { return 3; }
__host__ __device__ int either() { return hostOnly(); }

template <int Step> __global__ void spaced(int *v) { v[threadIdx.x] = Step; }
__global__ void slow(float *v) { v[threadIdx.x] = v[threadIdx.x] * 0.3 + 0.1; }

void start(int *v) { spaced<2> << < 1, 32 >> > (v); }
