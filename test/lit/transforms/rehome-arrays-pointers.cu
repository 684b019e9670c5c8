// RUN: try-transform -t rehome-arrays --lead local-array %s \
// RUN:   | FileCheck %s --implicit-check-not='offer rehome-arrays way=static'

// The addresses of shared arrays cannot initialise a static one.
// CHECK-LABEL: kernel twoBuffers
// CHECK-NEXT: refusal rehome-arrays: the index comes from data
__global__ void twoBuffers(int *v) {
  __shared__ int even[8], odd[8];
  int *buffers[] = {even, odd};
  even[threadIdx.x] = odd[threadIdx.x] = 0;
  buffers[v[threadIdx.x] & 1][threadIdx.x] = 1;
  v[threadIdx.x] = odd[threadIdx.x] - even[threadIdx.x];
}

void runTwoBuffers(int, int) { twoBuffers<<<1, 8>>>(buffer<int>(8)); }
