// The input that gpuopt sees, as in bench/pairs: uniform in [0.5, 1.5), and an output of zeros.
#include "pair.h"

#include <cstdio>
#include <cstdlib>
#include <random>
#include <vector>

void require(cudaError_t Status) {
  if (Status == cudaSuccess)
    return;
  std::fprintf(stderr, "%s\n", cudaGetErrorString(Status));
  std::exit(2);
}

Buffers::Buffers(size_t InCount, size_t OutCount) {
  std::mt19937 Random(1);
  std::vector<float> Host(InCount);
  for (float **Input : {&a, &b}) {
    for (float &Value : Host)
      Value = 0.5F + static_cast<float>(Random() >> 9) / (1 << 23);
    require(cudaMalloc(Input, InCount * sizeof(float)));
    require(cudaMemcpy(*Input, Host.data(), InCount * sizeof(float), cudaMemcpyHostToDevice));
  }
  require(cudaMalloc(&out, OutCount * sizeof(float)));
  require(cudaMemset(out, 0, OutCount * sizeof(float)));
}

void beforeLaunch() {}
