// RUN: rm -rf %t && mkdir %t && printf 'rules.slow-math = "warning"' > %t/named.toml
// RUN: gpuopt lint %s 2>&1 | FileCheck %s --check-prefixes=CHECK,LIKELY --implicit-check-not=warning:
// RUN: gpuopt lint %s --all | FileCheck %s --check-prefixes=CHECK,ALL --implicit-check-not=warning:
// RUN: gpuopt lint %s --config %t/named.toml | grep gpuopt-slow-math
// RUN: gpuopt lint %s --format json | grep -c '"likely_cost"' | grep -x 3

#define I (blockIdx.x * blockDim.x + threadIdx.x)

struct Body {
  float x, rest[15];
};
__global__ void move(Body *bodies) { bodies[I].x = 1; }
__global__ void stop(Body *bodies) { bodies[I].x = 0; }

__global__ void rowSums(const float *in, float *out, int n) {
  float sum = 0;
  for (int k = 0; k < n; ++k)
    sum += in[I * n + k];
  out[I] = sum;
}

__global__ void gathers(const int *index, const float *in, float *out, int n) {
  float sum = 0;
  for (int k = 0; k < n; ++k)
    sum += in[index[k * n + I]] / sum;
  out[I] = sum;
}

// CHECK: ranking.cu:18:{{[0-9]+}}: warning: each warp reads 32 sectors of in
// CHECK: ranking.cu:12:{{[0-9]+}}: warning: each warp writes 32 sectors of bodies
// CHECK: ranking.cu:13:{{[0-9]+}}: note: the same again, in stop
// ALL: ranking.cu:25:{{[0-9]+}}: warning: this loop computes exact division
// ALL: this may cost nothing: the kernel seems to wait for memory
// LIKELY: 0 errors and 3 warnings in 4 kernels of 1 file; --all shows 1 that may cost nothing
