// RUN: try-rule %s steady-argument | FileCheck %s --implicit-check-not=finding

#define I (blockIdx.x * blockDim.x + threadIdx.x)

struct Filter {
  int radius;
};

__global__ void blur(const float *in, float *out, Filter filter) {
  float sum = 0;
  // CHECK: finding line [[@LINE+2]]: filter.radius is 5, but the compiler does not know that
  // CHECK-NEXT: leads to steady-argument
  for (int k = 0; k <= 2 * filter.radius; ++k)
    sum += in[I + k];
  out[I] = sum;
}

// Near misses.

#define SUM(turns) float sum = 0; for (int k = 0; k < (turns); ++k) sum += in[I + k]; out[I] = sum
__global__ void problemSize(const float *in, float *out, int n) { SUM(n); }
__global__ void byThread(const float *in, float *out, int n) { SUM(n + threadIdx.x % 4); }
__global__ void constant(const float *in, float *out, int n) { SUM(11) * n; }

void launch(float *in, float *out) {
  blur<<<4096, 256>>>(in, out, {5});
  problemSize<<<4096, 256>>>(in, out, 1000);
  byThread<<<4096, 256>>>(in, out, 11);
  constant<<<4096, 256>>>(in, out, 11);
}
