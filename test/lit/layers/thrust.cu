// RUN: %exits 1 gpuopt lint %s -- --extended-lambda | FileCheck %s

#include <thrust/execution_policy.h>
#include <thrust/for_each.h>
#include <thrust/iterator/counting_iterator.h>

void sumRows(const float *table, float *sums, int n) {
  // CHECK-DAG: in kernel thrust::for_each_n<lambda at thrust.cu:[[@LINE+1]]>
  thrust::for_each_n(thrust::device, thrust::counting_iterator<int>(0), n, [=] __device__(int i) {
    float sum = 0;
    // CHECK-DAG: thrust.cu:[[@LINE+3]]:{{.*}} sectors of table where
    // CHECK-DAG: thrust.cu:[[@LINE+2]]:{{.*}}thrust::reduce_by_key
    for (int j = 0; j < 256; ++j)
      sum += table[i * 256 + j];
    // CHECK-DAG: thrust.cu:[[@LINE+1]]:{{.*}}double-promotion
    sums[i] = 0.1 * sum;
  });
}
