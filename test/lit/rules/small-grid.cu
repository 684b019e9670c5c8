// RUN: try-fixes %s small-grid strides:8:256:16777216 onePass:32:1024 strides:8448:256:16777216 strides:1056:256:16777216 \
// RUN:   | FileCheck %s --implicit-check-not=finding --implicit-check-not=failed

#define I (blockIdx.x * blockDim.x + threadIdx.x)

// CHECK-LABEL: kernel strides
// CHECK: finding small-grid line [[@LINE+2]]: the launch has 8 blocks where the card's 132 multiprocessors have room for 1056
// CHECK-NEXT: fix: launch 8192 blocks: the grid-stride loop
__global__ void strides(float *x, int n) {
  for (int i = I; i < n; i += gridDim.x * blockDim.x)
    x[i] *= 2;
}

// CHECK-LABEL: kernel onePass
// CHECK: finding small-grid line [[@LINE+2]]
// CHECK-NEXT: fix: launch 128 blocks of 256 threads
__global__ void onePass(float *x) { x[I] *= 2; }

// Near misses: many waves, and exactly one.
// CHECK-LABEL: kernel strides
// CHECK-LABEL: kernel strides
