// RUN: try-rule %s few-threads | FileCheck %s --implicit-check-not=finding

#define I (blockIdx.x * blockDim.x + threadIdx.x)

__global__ void longLoop(const float *in, float *out, int rows, int n) {
  float sum = 0;
  // CHECK: finding line [[@LINE+2]]: the launch has 32 warps, 1% of what the card holds, and each makes 4096 turns
  // CHECK-NEXT: leads to few-threads
  for (int k = 0; k < n; ++k)
    sum += in[k * rows + I];
  out[I] = sum;
}

// Near misses.

#define SUM(turns) float sum = 0; for (int k = 0; k < turns; ++k) sum += in[k * rows + I]; out[I] = sum
__global__ void fillsTheCard(const float *in, float *out, int rows, int n) { SUM(n); }
__global__ void shortLoop(const float *in, float *out, int rows, int n) { SUM(n); }

void launch(float *in, float *out) {
  longLoop<<<4, 256>>>(in, out, 1024, 4096);
  fillsTheCard<<<4096, 256>>>(in, out, 1 << 20, 64);
  shortLoop<<<4, 256>>>(in, out, 1024, 16);
}
