// small-grid: a few large blocks, whose tile size and count of tiles follow the block's size.
#include "pair.h"

__device__ void correlate(const float *a, const float *b, float *out, int tiles) {
  extern __shared__ float tile[];
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  float own = a[i], sum = 0;
  for (int t = 0; t < tiles; ++t) {
    tile[threadIdx.x] = b[t * blockDim.x + threadIdx.x];
    __syncthreads();
    for (int k = 0; k < blockDim.x; ++k)
      sum += fabsf(own - tile[k]);
    __syncthreads();
  }
  out[i] = sum;
}

__global__ void before(const float *a, const float *b, float *out, int tiles) {
  correlate(a, b, out, tiles);
}

__global__ void after(const float *a, const float *b, float *out, int tiles) {
  correlate(a, b, out, tiles);
}

int main(int argc, char **argv) {
  int n = 1 << 15;
  Buffers m(n, n);
  return runPair(
      argc, argv, m, [&] { before<<<n / 1024, 1024, 1024 * 4>>>(m.a, m.b, m.out, n / 1024); },
      [&] { after<<<n / 256, 256, 256 * 4>>>(m.a, m.b, m.out, n / 256); });
}
