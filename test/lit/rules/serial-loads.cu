// RUN: try-rule %s serial-loads | FileCheck %s --implicit-check-not=finding

#define I (blockIdx.x * blockDim.x + threadIdx.x)

__global__ void recurrence(const float *in, float *out, int width, int n) {
  float state = 0;
  // CHECK: finding line [[@LINE+3]]: each warp waits for in in each of 2048 turns
  // CHECK-NEXT: leads to serial-loads
  for (int k = 0; k < n; ++k)
    state = 0.5f * state + in[k * width + I];
  out[I] = state;
}

// Near misses.

#define RUN(index) float state = 0; for (int k = 0; k < n; ++k) state = 0.5f * state + in[index]; out[I] = state
__global__ void manyWarps(const float *in, float *out, int width, int n) { RUN(k * width + I); }
__global__ void fewTurns(const float *in, float *out, int width, int n) { RUN(k * width + I); }
__global__ void oneAddress(const float *in, float *out, int n) { RUN(I); }

void launch(float *in, float *out) {
  recurrence<<<64, 128>>>(in, out, 8192, 2048);
  manyWarps<<<8192, 256>>>(in, out, 1 << 21, 64);
  fewTurns<<<64, 128>>>(in, out, 8192, 4);
  oneAddress<<<64, 128>>>(in, out, 2048);
}
