// RUN: gpuopt lint %s | count 0
// RUN: gpuopt lint %s --all | FileCheck %s

#define I (blockIdx.x * blockDim.x + threadIdx.x)

// CHECK-DAG: :[[@LINE+1]]:{{.*}} may cost nothing: the stride may be 1
__global__ void increment(float *x, int step) { x[I * step] = 0; }

// CHECK-DAG: :[[@LINE+1]]:{{.*}} may cost nothing: the kernel uses the rest of each sector too
__global__ void wholePoints(const float3 *in, float3 *out) { out[I] = in[I]; }

__global__ void streams(const float *in, float *out, float by, int n) {
  // CHECK-DAG: :[[@LINE+2]]:{{.*}} may cost nothing: the kernel seems to wait for memory
  for (int i = I; i < n; i += gridDim.x * blockDim.x)
    out[i] = in[i] / by;
}

__global__ void seeksBin(const float *edges, float *__restrict__ bins, float value, int n) {
  // CHECK-DAG: :[[@LINE+3]]:{{.*}} may cost nothing: a test on the data may let few
  for (int k = 0; k < n; ++k)
    if (edges[k] == value)
      bins[I * n + k] = 1;
}

__global__ void picksAxis(const float *x, const float *y, float *out, int axis) {
  const float place[2] = {x[I], y[I]};
  // CHECK-DAG: :[[@LINE+1]]:{{.*}} may cost nothing: the array is small
  out[I] = place[axis];
}

// CHECK-DAG: :[[@LINE+1]]:{{.*}} may cost nothing: the kernel is launched with only one warp
__global__ void alone(float *x) { for (int k = 0; k < 500; ++k) x[0] = sinf(x[0]); }
void launch(float *x) { alone<<<1, 1>>>(x); }
