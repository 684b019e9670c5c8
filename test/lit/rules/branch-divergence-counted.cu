// RUN: try-rule %s branch-divergence | FileCheck %s --implicit-check-not=finding

#define I (blockIdx.x * blockDim.x + threadIdx.x)
#define EITHER(i) if (x[i] < 1.0f) x[i] = sinf(x[i]); else x[i] = expf(x[i])

// CHECK: finding line [[@LINE+1]]: {{.*}} idle lanes take {{[2-5][0-9]}}% of the kernel's instructions
__global__ void onData(float *x) { EITHER(I); }

// Near misses: lanes that were idle before the branch, and a tree that is little of its kernel.

__global__ void oneThread(float *x) {
  for (int i = 0; i < 50; ++i) { EITHER(i); }
}

__global__ void afterLongWork(float *x) {
  __shared__ float part[256];
  float value = x[I];
  for (int k = 0; k < 4000; ++k)
    value = value * 0.5f + 1;
  part[threadIdx.x] = value;
  for (unsigned s = 1; s < 256; s *= 2) {
    __syncthreads();
    if (threadIdx.x % (2 * s) == 0)
      part[threadIdx.x] += part[threadIdx.x + s];
  }
  x[I] = part[0];
}

void launch(float *x) {
  onData<<<4096, 256>>>(x);
  oneThread<<<1, 1>>>(x);
  afterLongWork<<<4096, 256>>>(x);
}
