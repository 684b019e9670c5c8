// RUN: try-rule %s unshared-reuse | FileCheck %s --implicit-check-not=finding
// RUN: gpuopt lint %s | FileCheck %s --check-prefix=LINT --implicit-check-not=warning:

#define I (blockIdx.x * blockDim.x + threadIdx.x)
#define J (blockIdx.y * blockDim.y + threadIdx.y)

__global__ void distances(const float *a, const float *b, float *out, int n) {
  float sum = 0;
  // CHECK: finding line [[@LINE+4]]: {{8|32}} threads of a block each load the same element of {{a|b}} in every turn: such loads are
  // CHECK-NEXT: leads to unshared-reuse
  // LINT: :[[@LINE+2]]:{{[0-9]+}}: warning: {{.*}} [gpuopt-unshared-reuse]
  for (int k = 0; k < n; ++k)
    sum += fabsf(a[J * n + k] - b[k * n + I]);
  out[J * n + I] = sum;
}

// Near misses.

__global__ void ownData(const float *a, float *out, int n) {
  float sum = 0;
  for (int k = 0; k < 32; ++k)
    sum += a[(k * n + J) * n + I];
  out[J * n + I] = sum;
}

__global__ void muchArithmetic(const float *a, float *out, int n) {
  float x = I;
  for (int k = 0; k < n; ++k)
    for (int step = 0; step < 64; ++step)
      x = x * x + a[k];
  out[I] = x;
}

void launch(float *a, float *b, float *out) {
  distances<<<dim3(32, 128), dim3(32, 8)>>>(a, b, out, 1024);
  ownData<<<dim3(32, 128), dim3(32, 8)>>>(a, out, 1024);
  muchArithmetic<<<4096, 256>>>(a, out, 64);
}
