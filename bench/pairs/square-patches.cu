// slow-math: exact exponentials and divisions, beside a root that must stay exact: it is an index.
#include "pair.h"

__global__ void before(const float *a, const float *b, float *out, int points) {
  int side = sqrtf(points);
  float x = threadIdx.x % side, y = threadIdx.x / side, sum = 0;
  for (int k = 0; k < 4; ++k) {
    float dx = x - 3 * a[blockIdx.x * 4 + k], width = 4 * b[blockIdx.x * 4 + k];
    sum += expf(-(dx * dx + y * y) / (width * width)); // fault
  }
  out[blockIdx.x * points + threadIdx.x] = sum;
}

__global__ void after(const float *a, const float *b, float *out, int points) {
  int side = sqrtf(points);
  float x = threadIdx.x % side, y = threadIdx.x / side, sum = 0;
  for (int k = 0; k < 4; ++k) {
    float dx = x - 3 * a[blockIdx.x * 4 + k], width = 4 * b[blockIdx.x * 4 + k];
    sum += __expf(__fdividef(-(dx * dx + y * y), width * width));
  }
  out[blockIdx.x * points + threadIdx.x] = sum;
}

int main(int argc, char **argv) {
  int patches = 1 << 17, points = 225;
  Buffers m(patches * 4, patches * points);
  return runPair(
      argc, argv, m, [&] { before<<<patches, points>>>(m.a, m.b, m.out, points); },
      [&] { after<<<patches, points>>>(m.a, m.b, m.out, points); });
}
