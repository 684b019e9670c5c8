// RUN: try-transform --run --sizes 70x1,1x1 -t compute-in-float %s | FileCheck %s
#define THIRD (1.0 / 3.0)
#define BLEND(a, b) (0.3 * (a) + 0.7 * (b))
typedef float real;

__device__ float force(float r) { return 24.1 * r - 1e-3; }

// CHECK-LABEL: kernel plain
// CHECK: offer compute-in-float set=all: rounding
// CHECK: run: passed
// CHECK: +__device__ float force(float r) { return 24.1f * r - 1e-3f; }
// CHECK: + x = 1.055f * powf(x, 1 / 2.4f) + x * float(THIRD);
// CHECK: + v[i] = force(x) + x * float(1.0 - 0.999);
__global__ void plain(float *v) {
  int i = blockIdx.x;
  float x = v[i];
  x = 1.055 * pow(x, 1 / 2.4) + x * THIRD;
  v[i] = force(x) + x * (1.0 - 0.999);
}

// The instance for double keeps its precision.
// CHECK-LABEL: kernel generic<float>
// CHECK: run: passed
// CHECK: + v[blockIdx.x] = v[blockIdx.x] * Real(0.1) + sqrt(Real(n));
template <class Real> __global__ void generic(Real *v, int n) {
  v[blockIdx.x] = v[blockIdx.x] * 0.1 + sqrt(n);
}

// So does a build that gives the name another meaning.
// CHECK-LABEL: kernel named
// CHECK: +__global__ void named(real *v) { v[0] = v[1] * real(0.1); }
__global__ void named(real *v) { v[0] = v[1] * 0.1; }

// T(0.1) would be zero for int.
// CHECK-LABEL: kernel mixed<float>
// CHECK-NEXT: refusal {{.*}} also used where it is meant to be double
template <class T> __global__ void mixed(T *v) { v[0] = v[1] * 0.1; }

// CHECK-LABEL: kernel inMacro
// CHECK-NEXT: refusal {{.*}} the definition of the macro BLEND
__global__ void inMacro(float *v) { v[0] = BLEND(v[1], v[2]); }

// CHECK-LABEL: kernel astronomical
// CHECK-NEXT: refusal {{.*}} float could overflow
__global__ void astronomical(float *v) { v[0] = 1.989e30 * 5.972e24 / (v[1] * 1e30); }

// CHECK-LABEL: kernel binned
// CHECK-NEXT: refusal {{.*}} cut to a whole number
__global__ void binned(float *v) {
  float scaled = v[1] * 0.1;
  v[0] = v[int(scaled + 1)];
}

void runPlain(int n, int) { plain<<<n, 1>>>(buffer<float>(n, 0.1, 1)); }
void runGeneric(int n, int) {
  generic<<<n, 1>>>(buffer<float>(n), n);
  generic<<<n, 1>>>(buffer<double>(n), n);
}
void runOthers(int, int) {
  named<<<1, 1>>>(buffer<float>(2));
  mixed<<<1, 1>>>(buffer<float>(2));
  mixed<<<1, 1>>>(buffer<int>(2));
}
