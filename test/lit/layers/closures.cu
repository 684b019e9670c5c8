// The scanner lays a lambda's captures out as nvcc does: both must accept these sizes.
// RUN: $CUDA_HOME/bin/nvcc --extended-lambda -ptx %s -o %t.ptx
// RUN: gpuopt lint %s -- --extended-lambda 2>&1 | FileCheck %s
// CHECK: in 10 kernels

template <int Bytes, class Body> __global__ void expect(Body body) {
  static_assert(sizeof(Body) == Bytes);
  body(threadIdx.x);
}

template <class T> void inTemplate(T *y) {
  constexpr int K = 3;
  expect<16><<<1, 32>>>([=] __device__(int i) { y[i] = K; });
}

void launch(float *x, float *y, int n) {
  const int K = 3;
  expect<16><<<1, 32>>>([=] __device__(int i) { y[i] = x[i]; });
  // A constant is stored too, in the order of first use, unless it is only needed to compile.
  expect<24><<<1, 32>>>([=] __device__(int i) { y[i] = K * x[i]; });
  expect<16><<<1, 32>>>([=] __device__(int i) { y[i] = K * n; });
  expect<24><<<1, 32>>>([=] __device__(int i) { if (i < n) y[i] = K; });
  expect<8><<<1, 32>>>([=] __device__(int i) { y[i] = sizeof(float[K]); });
  expect<8><<<1, 32>>>([=] __device__(int i) { constexpr int L = K; y[i] = L; });
  // If the host can call it, a pointer follows.
  expect<24><<<1, 32>>>([=] __host__ __device__(int i) { y[i] = x[i]; });
  expect<8><<<1, 32>>>([=] __host__ __device__(int) {});
  expect<1><<<1, 32>>>([] __host__ __device__(int) {});
  inTemplate(y);
}
