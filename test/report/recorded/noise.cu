// Left out of the compilation database, as a library's source would be.

__global__ void noise(float *Values, int Count) {
  for (int I = blockIdx.x * blockDim.x + threadIdx.x; I < Count; I += gridDim.x * blockDim.x)
    Values[I] = 1 + static_cast<float>(I * 2654435761U >> 22) / 1024;
}

void fillWithNoise(float *Values, int Count) { noise<<<8, 64>>>(Values, Count); }
