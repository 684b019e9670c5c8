// RUN: %exits 1 gpuopt lint %s -- --extended-lambda | FileCheck %s
// CHECK: thrust.cu:11:{{.*}}double-promotion
// CHECK: in kernel thrust::for_each_n<lambda at thrust.cu:11>

#include <thrust/execution_policy.h>
#include <thrust/for_each.h>
#include <thrust/iterator/counting_iterator.h>

void damp(float *level, int n) {
  thrust::for_each_n(thrust::device, thrust::counting_iterator<int>(0), n,
                     [=] __device__(int i) { level[i] = 0.1 * level[i]; });
}
