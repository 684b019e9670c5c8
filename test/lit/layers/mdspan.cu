// A library's members with reserved names are its own business, though they are public.
// RUN: gpuopt lint %s -- -std=c++17 | FileCheck %s
// RUN: %exits 2 gpuopt estimate %s --gpu h200 -- -std=c++17 2>&1 | grep "Give --arg 'cells.[a-z]*.1.'=NUMBER"

#include <cuda/std/mdspan>

using Matrix = cuda::std::mdspan<float, cuda::std::dextents<int, 2>>;

__global__ void fill(Matrix cells) {
  // CHECK: sectors of cells where 4 would do: neighbouring lanes are cells.{{[a-z]+}}[1] floats apart
  cells(blockIdx.x * blockDim.x + threadIdx.x, blockIdx.y) = 1;
}

void run(float *data) { fill<<<dim3(16, 4096), 256>>>(Matrix(data, 4096, 4096)); }
