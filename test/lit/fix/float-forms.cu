// RUN: %copy && cp a.cu old.cu
// RUN: gpuopt fix a.cu | grep -c "needs --unsafe.*changes the rounding" && cmp a.cu old.cu
// RUN: gpuopt fix --unsafe a.cu >said && FileCheck %s <a.cu && FileCheck %s --check-prefix=SAID <said
// RUN: %exits 1 gpuopt lint a.cu | grep -c double-promotion | grep -x 2
// RUN: $CUDA_HOME/bin/nvcc -arch=sm_90 -ptx a.cu && sed -n '/entry .*plain/,/^}/p' a.ptx >plain
// RUN: grep -qF .f32 plain && not grep -F .f64 plain
#include <cmath>
#define THIRD (1.0 / 3.0)
#define RATE 0.1
#define SQUARE(x) ((x) * (x))
#define BLEND(a, b) (0.3 * (a) + 0.7 * (b))
constexpr double Gravity = 9.81;

// CHECK: return 24.1f * r - 1e-3f + 2.f;
__device__ float force(float r) { return 24.1 * r - 1e-3 + 2.; }

__global__ void plain(float *v, int n) {
  float x = v[threadIdx.x];
  // CHECK: x = 1.055f * powf(x, 1 / 2.4f) - float(M_PI);
  x = 1.055 * std::pow(x, 1 / 2.4) - M_PI;
  // CHECK: x += x * float(THIRD) + float(RATE) * float(Gravity);
  x += x * THIRD + RATE * Gravity;
  // CHECK: x = SQUARE(x * 0.3f);
  x = SQUARE(x * 0.3);
  // CHECK: v[1] = x * 0.7f; v[2] = x * sqrtf(n);
  v[1] = x * 0.7; v[2] = x * sqrt(n);
  // CHECK: v[0] = force(x) + force(v[3]);
  v[0] = force(x) + force(v[3]);
}

// The instance for double keeps its precision.
// CHECK: v[0] = v[1] * Real(0.1) + sqrt(Real(n));
template <class Real> __global__ void generic(Real *v, int n) { v[0] = v[1] * 0.1 + sqrt(n); }
template __global__ void generic(float *, int);
template __global__ void generic(double *, int);

// T(0.1) would be zero for int.
// CHECK: v[0] = v[1] * 0.1; }
// SAID-DAG: no edit: the same code is also used where it is meant to be double
template <class T> __global__ void mixed(T *v) { v[0] = v[1] * 0.1; }
template __global__ void mixed(float *);
template __global__ void mixed(int *);

// CHECK: v[0] = BLEND(v[1], v[2]);
// SAID-DAG: no edit: it would change the definition of the macro BLEND
__global__ void inMacro(float *v) { v[0] = BLEND(v[1], v[2]); }
