// RUN: try-transform --run -t launch-bounds --lead spill -k a_spills --unseen %s | FileCheck %s --check-prefix=SPILL
// RUN: try-transform --light -t launch-bounds --seen %S/Inputs/heavy-launch.json %s \
// RUN:   | grep -v '^ //' | FileCheck %s

#define THREADS 256

// SPILL: offer launch-bounds blocks=1: exact
// SPILL: +__global__ void __launch_bounds__(THREADS) a_spills(
// SPILL: +__global__ void __launch_bounds__(THREADS, 4) a_spills(
__global__ void __launch_bounds__(THREADS, 8) a_spills(float *x) { x[threadIdx.x] += 1; }

// 80 registers let three blocks fit.
// CHECK-LABEL: kernel b_named
// CHECK: +__global__ void __launch_bounds__(THREADS, 4) b_named(
// CHECK: +__global__ void __launch_bounds__(THREADS, 6) b_named(
__global__ void b_named(float *x) { x[threadIdx.x] += 1; }

// CHECK-LABEL: kernel c_two_blocks
// CHECK: +__global__ void __launch_bounds__(512, 4) c_two_blocks(
__global__ void c_two_blocks(float *x) { x[threadIdx.x] += 1; }

// CHECK-LABEL: kernel d_any_block
// CHECK-NEXT: refusal {{.*}} the source does not fix its block
__global__ void d_any_block(float *x) { x[threadIdx.x] += 1; }

void runAll(int n, int m) {
  a_spills<<<1, THREADS>>>(buffer<float>(THREADS));
  b_named<<<1, THREADS>>>(buffer<float>(THREADS));
  c_two_blocks<<<1, 256>>>(buffer<float>(256));
  c_two_blocks<<<1, 512>>>(buffer<float>(512));
  d_any_block<<<1, n>>>(buffer<float>(n));
}
