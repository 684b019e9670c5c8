// RUN: try-transform --run -t specialise-arguments -k wide %s | FileCheck %s

// A kernel that is indented otherwise than the rest of its file keeps its lines.
// CHECK: offer specialise-arguments
// CHECK-NOT: {{^[-+].*sum}}
template<typename T>
__global__ void wide(
    T *x,
    int n,
    int m)
{
    float sum = 0;
    for (int i = 0; i < n; ++i)
        sum += x[i % m];
    x[threadIdx.x] = sum;
}

__global__ void narrow(float *x, int n) {
  for (int i = 0; i < n; ++i) {
    if (x[i] < 0) {
      x[i] = 0;
    }
  }
}

void runAll(int n, int m) {
  wide<<<1, 1>>>(buffer<float>(m), n, m);
}
