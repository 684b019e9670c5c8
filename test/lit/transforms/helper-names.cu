// A helper's own names must survive the project's macros.
// RUN: try-transform -t vector-access -p 'items=4' --run --unseen --sizes 70x1,3x1 %s | FileCheck %s

#define N 70
#define T 3

// CHECK: run: passed
// CHECK: +template <typename T_, int N_>
__global__ void scale(const float *in, float *out, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n)
    out[i] = T * in[i] + N;
}

void runScale(int n, int m) { scale<<<(n + 63) / 64, 64>>>(buffer<float>(n), zeros<float>(n), n); }
