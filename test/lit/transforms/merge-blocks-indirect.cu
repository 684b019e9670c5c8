// Each index is loaded before the element that it leads to, however many a statement has.
// RUN: try-transform --run --no-diff -t merge-blocks --observe 4000x3000 --sizes 70x5,1x1 %s | FileCheck %s
// CHECK: offer merge-blocks factor=4 axis=x: exact
// CHECK: run: passed

__device__ float chain(const float *v, const int *a, const int *b, int i) {
  return v[a[b[i]]] + v[a[i]] * v[b[a[b[i]]]] + v[i];
}
__global__ void k(float *o, const float *v, const int *a, const int *b, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n)
    o[i] = v[a[b[a[i]]]] + v[b[i]] + v[a[b[a[b[i]]]]] + chain(v, a, b, i) + v[a[i]] + v[b[a[b[i]]]] + chain(v,b,a,i);
}
void runAll(int n, int m) { k<<<(n*m+63)/64,64>>>(zeros<float>(n*m), buffer<float>(n*m), buffer<int>(n*m,0,n*m-1), buffer<int>(n*m,0,n*m-1), n*m); }
