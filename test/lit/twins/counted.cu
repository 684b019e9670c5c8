// What a counted twin's counters stand for. Each twin is also assembled by ptxas.
// RUN: try-fixes %s counts fused:1:32 halves:1:32 tensor:1:32 assembly:1:32 generic:1:1024 copies:1:32 bulk:1:32 | FileCheck %s
#include <cuda_fp16.h>
#include <cuda_pipeline_primitives.h>
#include <mma.h>

// CHECK-LABEL: kernel fused
// CHECK-NEXT: fp16 0 fp32 2 fp64 1 tensor 0; global-load-16 global-load-8 global-store-8{{$}}
__global__ void fused(const float4 *in, double *out) {
  float4 v = in[threadIdx.x];
  out[threadIdx.x] += fmaxf(v.x * v.y + v.z, v.w);
}

// CHECK-LABEL: kernel halves
// CHECK-NEXT: fp16 4 fp32 0
__global__ void halves(__half2 *x) { x[0] = __hfma2(x[1], x[2], x[3]); }

// One lane's share of 8192 operations.
// CHECK-LABEL: kernel tensor
// CHECK-NEXT: tensor 256; uncounted-wmma
__global__ void tensor(const __half *in, float *out) {
  using namespace nvcuda::wmma;
  fragment<matrix_a, 16, 16, 16, __half, row_major> a;
  fragment<matrix_b, 16, 16, 16, __half, col_major> b;
  fragment<accumulator, 16, 16, 16, float> c;
  fill_fragment(c, 0.0f);
  load_matrix_sync(a, in, 16);
  load_matrix_sync(b, in, 16);
  mma_sync(c, a, b, c);
  store_matrix_sync(out, c, 16, mem_row_major);
}

// CHECK-LABEL: kernel assembly
// CHECK-NEXT: fp32 2 {{.*}} global-load-4 global-store-4 uncounted-vabsdiff
__global__ void assembly(float *x, int n) {
  float v = 0;
  asm("{ .reg .pred p; setp.gt.s32 p, %2, 0; /* ; */\n"
      "@p ld.global.f32 %0, [%1 + 4];\n"
      "fma.rn.f32 %0, %0, %0, %0; }" : "+f"(v) : "l"(x), "r"(n));
  asm("vabsdiff.s32.s32.s32 %0, %0, 3;" : "+r"(n));
  x[n] = v;
}

// A function that is not inlined is counted too, though its accesses belong to no site.
// CHECK-LABEL: kernel generic
// CHECK-NEXT: fp32 1 {{.*}} unknown-load-4? unknown-store-4?
__device__ __noinline__ void bump(float *x) { x[threadIdx.x] += 1; }
__global__ void generic(float *x) {
  __shared__ float own[1024];
  bump(x[0] > 0 ? x : own);
}

// CHECK-LABEL: kernel copies
// CHECK-NEXT: shared-store-16 global-load-16
__global__ void copies(float4 *x) {
  __shared__ float4 stage[32];
  __pipeline_memcpy_async(&stage[threadIdx.x], &x[threadIdx.x], 16);
  __pipeline_commit();
  __pipeline_wait_prior(0);
  x[threadIdx.x] = stage[31 - threadIdx.x];
}

// The copy engine's loads are known by the bytes that their barrier is told to expect.
// CHECK-LABEL: kernel bulk
// CHECK-NEXT: global-load-4096 global-store-2048{{$}}
__global__ void bulk(const float *in, float *out, unsigned tile, unsigned barrier) {
  asm volatile("mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;" ::"r"(barrier), "r"(4096));
  asm volatile("cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], 4096, [%2];"
               ::"r"(tile), "l"(in), "r"(barrier));
  asm volatile("cp.async.bulk.global.shared::cta.bulk_group [%0], [%1], 2048;" ::"l"(out), "r"(tile));
}
