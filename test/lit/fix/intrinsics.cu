// RUN: %copy
// RUN: gpuopt fix --unsafe a.cu >said && FileCheck %s <a.cu && FileCheck %s --check-prefix=SAID <said
// RUN: not grep -w asm a.cu
// RUN: $CUDA_HOME/bin/nvcc -arch=sm_90 -ptx a.cu && sed -n '/entry .*plain/,/^}/p' a.ptx >plain
// RUN: grep -q sin.approx plain && grep -q rsqrt.approx plain && not grep -E '(div|sqrt|rcp).rn' plain
// RUN: %clang -O3 -w --cuda-device-only -S a.cu -o a.s
#include <cmath>
#define LARGER(a, b) ((a) > (b) ? (a) : (b))
#define RATIO(a, b) ((a) / (b))

// CHECK: return __fdividef(x, 1 + __expf(-x));
__device__ float silu(float x) { return x / (1 + expf(-x)); }

__global__ void plain(float *v, int n) {
  float sum = 0;
  for (int i = 0; i < n; ++i) {
    const float x = v[i], y = v[i + n];
    // CHECK: sum += __fdividef(__fdividef(__sinf(x), y), sum);
    sum += std::sin(x) / y / sum;
    // CHECK: sum += rsqrtf(x) + y * rsqrtf(x + y);
    sum += 1.0f / sqrtf(x) + y / sqrtf(x + y);
    // CHECK: sum = __fdividef(sum, x + 3);
    sum /= x + 3;
    // CHECK: sum += LARGER(__fdividef(x, y), 2.0f) + silu(x) + silu(y);
    sum += LARGER(x / y, 2.0f) + silu(x) + silu(y);
    // CHECK: float r = fastSqrt(x * y);
    // CHECK: sum += r + x * rsqrtf(x * y);
    float r = sqrtf(x * y);
    sum += r + x / r;
  }
  // Not in a loop.
  // CHECK: v[0] = cosf(sum);
  v[0] = cosf(sum);
}

// SAID: it assumes that other kernels that call both can bear the error too
// CHECK: float both(float x) { return fastExp(x); }
__host__ __device__ float both(float x) { return expf(x); }
__global__ void shared(float *v, int n) {
  for (int i = 0; i < n; ++i)
    v[i] = both(v[i]);
}

// Its helper differs from the last one, so its edit is written again.
// CHECK: v[i] = fastExp2(v[i]);
template <class T> __global__ void generic(T *v, int n) {
  for (int i = 0; i < n; ++i)
    v[i] = exp(v[i]);
}
template __global__ void generic(float *, int);
template __global__ void generic(double *, int);

// CHECK: v[i] = RATIO(__sinf(v[i]), v[0]);
__global__ void inMacro(float *v, int n) {
  for (int i = 0; i < n; ++i)
    v[i] = RATIO(sinf(v[i]), v[0]);
}
