// low-occupancy: each block takes one small item, and an argument says how many it takes.
#include "pair.h"

__device__ void centre(const float *a, float *out, int points, int itemsPerBlock) {
  int item = blockIdx.x * itemsPerBlock + threadIdx.x / points;
  float mean = 0;
  for (int k = 0; k < points; ++k)
    mean += a[item * points + k];
  int i = item * points + threadIdx.x % points;
  out[i] = a[i] * points - 0.5f * mean;
}

__global__ void before(const float *a, float *out, int points, int itemsPerBlock) {
  centre(a, out, points, itemsPerBlock);
}

__global__ void after(const float *a, float *out, int points, int itemsPerBlock) {
  centre(a, out, points, itemsPerBlock);
}

int main(int argc, char **argv) {
  int items = 600000, points = 6;
  Buffers m(items * points, items * points);
  return runPair(
      argc, argv, m, [&] { before<<<items, points>>>(m.a, m.out, points, 1); },
      [&] { after<<<items / 40, 40 * points>>>(m.a, m.out, points, 40); });
}
