// An edit that names a lambda's captures in another order moves them in the kernel's arguments. The
// run compares the edited program's arguments with those that the edit announces.
// RUN: try-transform -t keep-in-registers --run --sizes 37x20,1x1 %s | FileCheck %s
// CHECK: kernel forEach<
// CHECK: launch:
// CHECK: run: passed

template <class Body> __global__ void forEach(Body body, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n)
    body(i);
}

void runAll(int n, int m) {
  const float *a = buffer<float>(n * m), *w = buffer<float>(m);
  float *out = buffer<float>(n);
  long rows = n, terms = m;
  forEach<<<(n + 31) / 32, 32>>>([=] __device__(int i) {
    for (int k = 0; k < terms; ++k) {
      const float term = a[k * rows + i] * w[k];
      out[i] += term;
    }
  }, n);
}
