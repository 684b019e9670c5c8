// No edit assumes that two pointers are apart where the source passes one buffer for both.
// RUN: %copy && cp a.cu old.cu
// RUN: gpuopt fix --unsafe a.cu | FileCheck %s --implicit-check-not=fixed: && cmp a.cu old.cu

// CHECK-COUNT-3: passes one buffer as both out and in
__global__ void twice(const float *in, float *out, int n) {
  for (int k = 0; k < n; ++k)
    out[threadIdx.x] += in[k];
}
__global__ void shifted(const float *in, float *out, int n) {
  for (int k = 0; k < n; ++k)
    out[threadIdx.x] += in[k];
}
__global__ void wrapped(const float *in, float *out, int n) {
  for (int k = 0; k < n; ++k)
    out[threadIdx.x] += in[k];
}

void wrapper(const float *in, float *out) { wrapped<<<1, 256>>>(in, out, 256); }

void launch(float *v) {
  twice<<<1, 256>>>(v, v, 256);
  const float *later = &v[8];
  shifted<<<1, 256>>>(later, v, 256);
  wrapper(v, v);
}
