// An argument gets a fast path only if each launch in the source gives it the same value.
// RUN: gpuopt estimate %s --gpu h200 --format json | FileCheck %s
// RUN: gpuopt estimate %s --gpu h200 --format json -- -DTWO | FileCheck %s --check-prefix=TWO

// CHECK: add a fast path for when n is 1000
// TWO-NOT: fast path
// TWO: "rule": "integer-division"
// TWO-NOT: fast path
__global__ void wrap(const float *in, float *out, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  float sum = 0;
  for (int k = 0; k < 64; ++k)
    sum += in[(i + k * 33) % n];
  out[i] = sum;
}

void run(const float *in, float *out) {
  wrap<<<16384, 256>>>(in, out, 1000);
#ifdef TWO
  wrap<<<8192, 256>>>(in, out, 999);
#endif
}
