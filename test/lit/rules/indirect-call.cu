// RUN: gpuopt lint %s | FileCheck %s --implicit-check-not=warning:

#define I (blockIdx.x * blockDim.x + threadIdx.x)

struct Law {
  __device__ virtual float force(float x) const = 0;
};
struct Spring final : Law {
  __device__ float force(float x) const override { return -x; }
};

__global__ void inLoop(const Law *law, float *x, int steps) {
  float at = x[I];
  // CHECK: :[[@LINE+2]]:{{[0-9]+}}: warning: in every turn of the loop, this call is virtual or through a pointer{{.*}} [gpuopt-indirect-call]
  for (int k = 0; k < steps; ++k)
    at += law->force(at);
  x[I] = at;
}

// Near misses.

__global__ void once(const Law *law, float *x) { x[I] += law->force(x[I]); }

template <class Force> __device__ void settle(Force force, float *x, int steps) {
  float at = x[I];
  for (int k = 0; k < steps; ++k)
    at += force(at);
  x[I] = at;
}
__device__ float pull(float x) { return -x; }
__global__ void knownTarget(float *x, int steps) { settle(&pull, x, steps); }
__global__ void finalClass(const Spring *law, float *x, int steps) {
  settle([=](float at) { return law->force(at); }, x, steps);
}
