// RUN: try-transform -t call-directly --light --write %t %s | FileCheck %s
// RUN: try-transform -t call-directly --light %t/1/call-directly.cu -k areas | not grep offer

struct Shape {
  __device__ virtual float area(float scale) const = 0;
};

struct Square : Shape {
  __device__ Square() {}
  __device__ float area(float scale) const override { return side * side * scale; }
  float side = 2;
};

// A probe of it would have an effect, so it keeps the virtual call.
__device__ int circles;
struct Circle : Shape {
  __device__ Circle() { ++circles; }
  __device__ float area(float scale) const override { return 3 * scale; }
};

__device__ float sum(Shape *const *shapes, int n) {
  float total = 0;
  for (int k = 0; k < n; ++k)
    total += shapes[k]->area(2);
  return total;
}

// CHECK-LABEL: kernel areas
// CHECK: advice: test for Square::area, and call by name
// CHECK: is{{E}}xactly<Square>(shapes[k]) ? static_cast<Square *>(shapes[k])->Square::area(2)
// CHECK: : shapes[k]->area(2));
__global__ void areas(float *out) {
  Square square;
  Circle circle;
  Shape *shapes[] = {&square, &circle};
  *out = sum(shapes, 2);
}

__device__ float twice(float x) { return 2 * x; }
__device__ float half(float x) { return x / 2; }
__device__ float neverPointedTo(float x) { return x; }
__device__ float (*table[])(float) = {twice, half};

// CHECK-LABEL: kernel apply
// CHECK: advice: test for half and twice, and
// CHECK: f == twice ? twice(*x)
__global__ void apply(float (*f)(float), float *x) { *x = (*f)(*x) + neverPointedTo(1); }

// Near misses.

// CHECK-LABEL: kernel advances
// CHECK: refusal call-directly{{.*}}cannot be written twice
__global__ void advances(Shape **next, float *out) { *out = (*next++)->area(1); }

// CHECK-LABEL: kernel unknown
// CHECK: refusal call-directly{{.*}}no function that it may reach
__global__ void unknown(int (*f)(int), int *x) { *x = f(*x); }
