// RUN: try-transform --run --sizes 20x3,1x1 -t restrict %s | FileCheck %s

// CHECK-LABEL: kernel product
// CHECK: assumes: a, b and out never overlap
// CHECK: run: passed
// CHECK: +__global__ void product(const float *__restrict__ a, const float *__restrict__ b, float *__restrict__ out, int n) {
__global__ void product(const float *a, const float b[], float *out, int n) {
  for (int k = 0; k < n; ++k)
    out[threadIdx.x] += a[k] * b[k];
}

// Threads talk through `scratch`, so the compiler must not keep its values across the barrier.
// CHECK-LABEL: kernel exchange
// CHECK-NEXT: offer
// CHECK-NEXT: advice: declare out __restrict__
__global__ void exchange(float *scratch, float *out) {
  scratch[threadIdx.x] = threadIdx.x;
  __syncthreads();
  out[threadIdx.x] = scratch[threadIdx.x ^ 1];
}

// CHECK-LABEL: kernel inPlace
// CHECK-NEXT: refusal restrict: the launch on line {{[0-9]+}} passes one buffer as both out and in
__global__ void inPlace(const float *in, float *out) { out[threadIdx.x] = 2 * in[threadIdx.x]; }

// CHECK-LABEL: kernel done
// CHECK-NOT: offer
__global__ void done(const float *__restrict__ in, float *__restrict__ out) { out[0] = in[0]; }

// Two inputs may be one buffer, since neither is written.
void runProduct(int n, int) {
  float *in = buffer<float>(n);
  product<<<1, 32>>>(in, in, zeros<float>(32), n);
}
void runExchange(int, int) { exchange<<<1, 32>>>(zeros<float>(32), zeros<float>(32)); }
void runInPlace(int, int) {
  float *both = buffer<float>(32);
  inPlace<<<1, 32>>>(both, both);
}
