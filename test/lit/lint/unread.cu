// An error costs the kernels that can reach it, and they are not called clean.
// RUN: %exits 2 gpuopt lint %s 2>&1 | FileCheck %s
// RUN: %exits 2 gpuopt lint %s -- -DLAUNCH 2>&1 | FileCheck %s --check-prefixes=CHECK,LAUNCH
// RUN: %exits 2 gpuopt lint %s -- -DOUTSIDE 2>&1 | FileCheck %s --check-prefix=OUTSIDE

__device__ float helper(float x) {
  // CHECK-DAG: Clang cannot read {{.*}}unread.cu:[[@LINE+1]]: use of undeclared identifier 'absent'
  const float y = absent(x);
#pragma unroll
  for (int i = 0; i < 4; ++i)
    x += y;
  return x;
}

__global__ void caller(float *v) { v[threadIdx.x] = helper(v[threadIdx.x]); }

// CHECK-DAG: :[[@LINE+1]]:{{.*}} [gpuopt-double-promotion]
template <class T> __global__ void slow(T *v) { v[threadIdx.x] = v[threadIdx.x] * 0.3 + 0.1; }

void start(float *v) {
  unknownOnTheHost(v);
  slow<<<1, 32>>>(v);
#ifdef LAUNCH
  // LAUNCH-DAG: Clang cannot read {{.*}}unread.cu:[[@LINE+1]]:
  slow<<<1, 32>>>(missing);
#endif
}

#ifdef OUTSIDE
// OUTSIDE: could not be checked
NoSuchType global;
#endif
