// RUN: gpuopt lint %s -- -std=c++17 | FileCheck %s --implicit-check-not=warning: --implicit-check-not=note:{{.*}}again
// RUN: gpuopt lint %s --all -- -std=c++17 | FileCheck %s --check-prefixes=CHECK,ALL --implicit-check-not=warning:
#include <cooperative_groups.h>
#include <cuda/atomic>

#define I (blockIdx.x * blockDim.x + threadIdx.x)

__global__ void byReference(const float *in, float *total) {
  // CHECK-DAG: :[[@LINE+1]]:{{[0-9]+}}: warning: 32 lanes of each warp update one address of total
  cuda::atomic_ref<float, cuda::thread_scope_device>(*total).fetch_add(in[I]);
}
// CHECK-DAG: :[[@LINE+1]]:{{[0-9]+}}: warning: all blocks update the same 256 elements of bins
__global__ void ofBytes(const unsigned char *in, int *bins) { atomicAdd(&bins[in[I]], 1); }
// CHECK-DAG: :[[@LINE+1]]:{{[0-9]+}}: warning: all blocks update the same 64 elements of bins
__global__ void clamped(const int *in, int *bins) { atomicAdd(&bins[min(max(in[I], 0), 63)], 1); }
// CHECK-DAG: :[[@LINE+1]]:{{[0-9]+}}: warning: 16 lanes of each warp update one address of sums
__global__ void byHalves(const float *in, float *sums) { atomicAdd(&sums[I / 16], in[I]); }

__global__ void pairs(const int *counts, const int *others, float *force, int n) {
  for (int k = 0; k < counts[I]; ++k) {
    atomicAdd(&force[I], 1.0f);
    // ALL-DAG: :[[@LINE+2]]:{{[0-9]+}}: warning: if force is small
    // ALL-DAG: this may cost nothing: the updates may be spread over many addresses
    atomicAdd(&force[others[k * n + I]], -1.0f);
  }
}

// One lane acts.

__global__ void byLaneId(const float *in, float *sum) {
  unsigned lane;
  asm("mov.u32 %0, %%laneid;" : "=r"(lane));
  if (lane == 0)
    atomicAdd(sum, in[I]);
}
__global__ void byRank(const float *in, float *sum) {
  if (in[I] > 1 && cooperative_groups::coalesced_threads().thread_rank() == 0)
    atomicAdd(sum, in[I]);
}
__global__ void byBallot(const float *in, float *sum) {
  if (threadIdx.x % 32 == __ffs(__ballot_sync(~0u, in[I] > 1)) - 1)
    atomicAdd(sum, in[I]);
}
