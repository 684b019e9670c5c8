// RUN: try-transform --run --sizes 20x3,1x1 -t fast-math -p set=hot %s | FileCheck %s
// RUN: try-transform -t fast-math -k roots %s -- -std=c++17 | FileCheck %s --check-prefix=NVCC
#define LARGER(a, b) ((a) > (b) ? (a) : (b))

__device__ float silu(float x) { return x / (1 + expf(-x)); }

// CHECK-LABEL: kernel plain
// CHECK: offer fast-math set=hot: approximate
// CHECK: run: passed
// CHECK: + sum += __fdividef(__fdividef(__sinf(x), y), y + 1);
// CHECK: + sum += rsqrtf(x) + y * rsqrtf(x + y);
// CHECK: + sum = __fdividef(sum, x + 3);
// CHECK: + sum += LARGER(__fdividef(x, y), 2.0f);
// CHECK-NOT: __cosf
__global__ void plain(const float *in, float *out, int n) {
  float sum = 0;
  for (int i = 0; i < n; ++i) {
    const float x = in[i], y = in[i + n];
    sum += sinf(x) / y / (y + 1);
    sum += 1.0f / sqrtf(x) + y / sqrtf(x + y);
    sum /= x + 3;
    sum += LARGER(x / y, 2.0f);
  }
  out[0] = cosf(sum);
}

// CHECK-LABEL: kernel inPlace
// CHECK: run: passed
// CHECK: + v[threadIdx.x] = __fdividef(v[threadIdx.x], i + 2.5f);
// CHECK-NOT: {{^\+}}
__global__ void inPlace(float *v, int n) {
  for (int i = 0, next = 1; i < n; ++i) {
    v[threadIdx.x] /= i + 2.5f;
    v[next++] /= 3.0f;
  }
}

// __powf gives NaN for a negative base.
// CHECK-LABEL: kernel powers
// CHECK: run: passed
// CHECK: + out[i] = square(in[i] - 2) + fastPow(in[i] - 2, m) + __powf(in[i], 0.7f);
__global__ void powers(const float *in, float *out, int n, int m) {
  for (int i = 0; i < n; ++i)
    out[i] = powf(in[i] - 2, 2.0f) + powf(in[i] - 2, m) + powf(in[i], 0.7f);
}

// CHECK-LABEL: kernel generic<float>
// CHECK: run: passed
// CHECK: +// Other types stay exact.
// CHECK: + v[i] = fastDivide(fastExp(v[i]), v[n]);
template <class T> __global__ void generic(T *v, int n) {
  for (int i = 0; i < n; ++i)
    v[i] = exp(v[i]) / v[n];
}

// CHECK-LABEL: kernel withHost
// CHECK: +#ifdef __CUDA_ARCH__
// CHECK: + total += fastLog(v[i]);
__host__ __device__ float logSum(const float *v, int n) {
  float total = 0;
  for (int i = 0; i < n; ++i)
    total += logf(v[i]);
  return total;
}
__global__ void withHost(float *v, int n) { v[0] = logSum(v, n); }

// A root that becomes an index stays exact.
// NVCC: offer fast-math set=hot
// NVCC-NOT: {{^\+}}{{.*}}side =
// NVCC: + v[i] = fastSqrt(v[i + side]);
// NVCC: offer fast-math set=all
// NVCC: +__device__ float silu(float x) { return __fdividef(x, 1 + __expf(-x)); }
__global__ void roots(float *v, int n) {
  for (int i = 0; i < n; ++i) {
    int side = sqrtf(i);
    v[i] = sqrtf(v[i + side]);
  }
  v[0] = silu(v[0]);
}

#ifndef __NVCC__
void runPlain(int n, int) { plain<<<1, 1>>>(buffer<float>(2 * n, 0.1, 1), zeros<float>(1), n); }
void runInPlace(int n, int) { inPlace<<<1, 1>>>(buffer<float>(n + 1), n); }
void runPowers(int n, int m) { powers<<<1, 1>>>(buffer<float>(n, 0.1, 1), zeros<float>(n), n, m); }
void runGeneric(int n, int) {
  generic<<<1, 1>>>(buffer<float>(n + 1, 0.1, 1), n);
  generic<<<1, 1>>>(buffer<double>(n + 1, 0.1, 1), n);
}
void runWithHost(int n, int) { withHost<<<1, 1>>>(buffer<float>(n, 2, 3), n); }
#endif
