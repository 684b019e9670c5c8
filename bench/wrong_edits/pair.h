// Stands in for bench/pairs/pair.h. recorded.cu or oracle.cu defines what it declares.
#pragma once

void require(cudaError_t Status);
#define CUDA_OK(Call) require(Call)

struct Buffers {
  Buffers(size_t InCount, size_t OutCount);
  float *a, *b, *out;
};

void beforeLaunch();

template <class Launch> int runPair(int, char **, const Buffers &, Launch Kernel) {
  beforeLaunch();
  Kernel();
  require(cudaGetLastError());
  require(cudaDeviceSynchronize());
  return 0;
}
