// RUN: try-transform --run --sizes 200x45,1x1 -t leave-idle-loop %s | FileCheck %s

// CHECK-LABEL: kernel band
// CHECK: offer leave-idle-loop line={{[0-9]+}}: exact
// CHECK-NOT: assumes
// CHECK: run: passed
// CHECK: + if (column >= last)
// CHECK-NEXT: + break;
__global__ void band(const float *in, float *out, int first, int last) {
  float sum = 0;
  for (int i = 0; i < last; i += blockDim.x) {
    int column = first + i + threadIdx.x;
    if (column < last)
      sum += in[column];
  }
  out[threadIdx.x] = sum;
}

// CHECK-LABEL: kernel skips
// CHECK: run: passed
// CHECK: + break;
__global__ void skips(float *v, int n, int m) {
  for (int i = 0; i < n; ++i) {
    if (i >= m)
      continue;
    v[i] = i;
  }
}

// Their work starts late, or is followed by more.
// CHECK-LABEL: kernel nearMisses
// CHECK-NOT: offer
__global__ void nearMisses(float *v, int n, int m) {
  for (int i = 0; i < n; ++i)
    if (i > m)
      v[i] = 1;
  for (unsigned i = 0; i < n; ++i)
    if (i - m < 4)
      v[i] = 2;
  for (int i = 0; i < n; ++i) {
    if (i < m)
      v[i] = 3;
    __syncthreads();
  }
  for (int i = 0; i < n; ++i)
    if (i + int(v[i]) < m)
      v[i] = 4;
}

void runBand(int n, int m) { band<<<1, 32>>>(buffer<float>(n + m), zeros<float>(32), n, n + m); }
void runSkips(int n, int m) { skips<<<1, 1>>>(zeros<float>(n), n, m); }
