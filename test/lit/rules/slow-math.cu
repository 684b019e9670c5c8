// RUN: try-fixes %s slow-math --ptx exact:64:256 approximated:64:256 byTwo:64:256 doubles:64:256 once:64:256 \
// RUN:   indices:64:256 passedDown:64:256 \
// RUN:   | FileCheck %s --implicit-check-not=finding --implicit-check-not=failed

#define I (blockIdx.x * blockDim.x + threadIdx.x)

#define SUM(term) auto sum = x[I]; for (int k = 0; k < 100; ++k) sum += term; x[I] = sum

// CHECK-LABEL: kernel exact
// CHECK: finding slow-math line [[@LINE+6]]: this loop computes exact sinf and division
// CHECK-NEXT: fix: use __sinf for sinf and __fdividef for division
// CHECK-NOT: div.rn
// CHECK-DAG: sin.approx
// CHECK-DAG: div.approx
// CHECK-NOT: div.rn
__global__ void exact(float *x) { SUM(sinf(x[k]) / sum); }

// Near misses.

// CHECK-LABEL: kernel approximated
__global__ void approximated(float *x) { SUM(1.0f / sqrtf(x[k]) + __expf(sum) + sqrtf(sum)); }
__global__ void byTwo(float *x) { SUM(x[k] / 4.0f); }
__global__ void doubles(double *x) { SUM(x[k] / sum); }
__global__ void once(float *x) { x[I] = expf(x[I]); }
__global__ void indices(float *x) { SUM(x[int(k / x[0])] + floorf(log2f(k))); }

// A function that is passed down as a pointer is analysed too.
template <class T> __device__ T applied(T (*step)(T), T value) { return step(value); }
// CHECK-LABEL: kernel passedDown
// CHECK: finding slow-math line [[@LINE+1]]: this loop computes exact expf
__global__ void passedDown(float *x) { SUM(applied<float>([](float v) { return expf(v); }, x[k])); }
