// RUN: try-rule %s barrier-cost | FileCheck %s --implicit-check-not=finding

#define I (blockIdx.x * blockDim.x + threadIdx.x)

__global__ void tree(const float *in, float *out) {
  __shared__ float part[256];
  part[threadIdx.x] = in[I];
  for (int s = 128; s > 0; s /= 2) {
    // CHECK: finding line [[@LINE+2]]: each warp waits at 8 barriers, with about {{[0-9]+}} instructions between two
    // CHECK-NEXT: leads to synchronising
    __syncthreads();
    if (threadIdx.x < s)
      part[threadIdx.x] += part[threadIdx.x + s];
  }
  if (threadIdx.x == 0)
    out[blockIdx.x] = part[0];
}

// Near misses.

__global__ void muchBetween(const float *in, float *out) {
  __shared__ float tile[256];
  tile[threadIdx.x] = in[I];
  __syncthreads();
  float sum = 0;
  for (int k = 0; k < 256; ++k)
    sum = sum * in[I] + tile[k];
  out[I] = sum;
}

__global__ void neverReached(float *x, int debug) {
  if (debug)
    __syncthreads();
  x[I] = 1;
}

void launch(float *in, float *out) {
  tree<<<16384, 256>>>(in, out);
  muchBetween<<<16384, 256>>>(in, out);
  neverReached<<<16384, 256>>>(out, 0);
}
