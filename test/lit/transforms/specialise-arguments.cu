// RUN: try-transform -t specialise-arguments --run --sizes 37x3,1x1,5x2 %s | FileCheck %s
// RUN: try-transform -t specialise-arguments -k wrap --then specialise-arguments --run --sizes 37x3 %s \
// RUN:   | not grep -F '+ specialise-arguments'
// RUN: try-transform -t specialise-arguments --light %s | not grep offer

enum class Edge { Clamp, Wrap };

// CHECK-LABEL: kernel wrap
// CHECK: advice: add a fast path for when n is 37, radius is 3, edge is Edge::Wrap, as in every
// CHECK: run: passed
// CHECK: +static __device__ __forceinline__ void wrap_body(
// CHECK: + wrap_body<T, Scale>(in, out, usualN, usualRadius, usualEdge);
// CHECK: + wrap_body<T, Scale>(in, out, n, radius, edge);
template <class T, int Scale = 2>
__global__ void __launch_bounds__(64) wrap(const T *in, T *out, int n, int radius, Edge edge) {
  __shared__ T bias;
  if (threadIdx.x == 0)
    bias = in[0];
  __syncthreads();
  int i = blockIdx.x * 32 + threadIdx.x;
  if (i >= n)
    return;
  T sum = bias;
  for (int k = 0; k <= radius; ++k)
    sum += in[edge == Edge::Wrap ? (i + k) % n : min(i + k, n - 1)];
  out[i] = Scale * sum;
}

struct Order {
  int terms;
  float x;
};

__device__ float series(const Order &order) {
  float sum = 0;
  for (int k = 0; k < order.terms; ++k)
    sum = sum * order.x + 1;
  return sum;
}

// A small struct is copied, so that helpers see the constant too.
// CHECK-LABEL: kernel throughHelper
// CHECK: run: passed
// CHECK: + fixedOrder.terms = usualOrderTerms;
extern "C" __global__ void throughHelper(const Order order, float *out) { *out = series(order); }

struct Model {
  float weights[8];
  int size;
};

// One with an array is not, since the copy would lie in local memory.
// CHECK-LABEL: kernel withArray
// CHECK: run: passed
// CHECK: + for (int k = 0; k < modelSize; ++k)
// CHECK: + withArrayBody(model, out, usualModelSize);
// CHECK: + withArrayBody(model, out, model.size);
__global__ void withArray(Model model, float *out) {
  for (int k = 0; k < model.size; ++k)
    out[k] = model.weights[k] + k;
}

__device__ float firstWeights(const Model &model) {
  float sum = 0;
  for (int k = 0; k < model.size; ++k)
    sum += model.weights[k];
  return sum;
}

// The helper would go on reading the member, so the path does not ask for its usual value.
// CHECK-LABEL: kernel partly
// CHECK: advice: add a fast path for when count is 3, as in every
// CHECK: run: passed
__global__ void partly(Model model, float *out, int count) {
  for (int k = 0; k < count; ++k)
    out[k] = firstWeights(model);
}

// Near misses.

// CHECK-LABEL: kernel changesMember
// CHECK-NOT: offer
__global__ void changesMember(Model model, float *out) {
  while (model.size > 0)
    out[--model.size] = 1;
}

// CHECK-LABEL: kernel onlyGuards
// CHECK-NOT: offer
__global__ void onlyGuards(float *out, int n) {
  if (threadIdx.x < n)
    out[threadIdx.x] = 1;
}

// CHECK-LABEL: kernel varies
// CHECK-NOT: offer
__global__ void varies(float *out, int count) {
  for (int k = 0; k < count; ++k)
    out[k] += 1;
}

void runAll(int n, int m) {
  wrap<<<(n + 31) / 32, 32>>>(buffer<float>(n), zeros<float>(n), n, m, Edge::Wrap);
  throughHelper<<<1, 1>>>({m, 0.5f}, zeros<float>(1));
  withArray<<<1, 1>>>({{1, 2, 3}, m}, zeros<float>(m));
  partly<<<1, 1>>>({{1, 2, 3}, m}, zeros<float>(m), m);
  changesMember<<<1, 1>>>({{}, m}, zeros<float>(m));
  onlyGuards<<<1, 64>>>(zeros<float>(n), n);
  for (int count : (int[]){m, m + 1})
    varies<<<1, 1>>>(zeros<float>(count), count);
}
