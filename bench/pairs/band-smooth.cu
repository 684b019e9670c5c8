// idle-turns: a loop over a narrow band of each row counts from the row's start.
#include "pair.h"

__global__ void before(const float *a, const float *b, float *out, int n, int width) {
  int first = blockIdx.x % (n - width), last = first + width;
  float sum = 0;
  for (int i = 0; i < last; i += blockDim.x) { // fault
    int column = first + i + threadIdx.x;
    if (column < last)
      sum += a[column] * b[column];
  }
  out[blockIdx.x * blockDim.x + threadIdx.x] = sum;
}

__global__ void after(const float *a, const float *b, float *out, int n, int width) {
  int first = blockIdx.x % (n - width), last = first + width;
  float sum = 0;
  for (int column = first + threadIdx.x; column < last; column += blockDim.x)
    sum += a[column] * b[column];
  out[blockIdx.x * blockDim.x + threadIdx.x] = sum;
}

int main(int argc, char **argv) {
  int n = 1 << 16, blocks = 1 << 16;
  Buffers m(n, blocks * 128);
  return runPair(
      argc, argv, m, [&] { before<<<blocks, 128>>>(m.a, m.b, m.out, n, 500); },
      [&] { after<<<blocks, 128>>>(m.a, m.b, m.out, n, 500); });
}
