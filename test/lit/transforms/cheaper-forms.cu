// RUN: try-transform --run --sizes 20x3,1x1 -t cheaper-forms -p set=all %s | FileCheck %s

// CHECK-LABEL: kernel powers
// CHECK: offer cheaper-forms set=all: rounding
// CHECK: run: passed
// CHECK: + v[0] = x * x + square(x - 2) + 3 / (x * x * x) + wholePower<6>(x - 2);
// CHECK: + v[1] = sqrt(x) + wholePower<3>(rsqrt(x)) + exp2(x) + square(double(n)) + pow(x, Order);
constexpr double Order = 2;
__global__ void powers(double *v, int n) {
  double x = v[0];
  v[0] = pow(x, 2) + pow(x - 2, 2.0) + 3 / pow(x, 3) + pow(x - 2, 6);
  v[1] = pow(x, 0.5) + pow(x, -1.5) + pow(2, x) + pow(n, 2) + pow(x, Order);
}

// CHECK-LABEL: kernel angles
// CHECK: run: passed
// CHECK: + sincosf(phase, &sinPhase, &cosPhase);
// CHECK: + v[0] = cosPhase;
// CHECK: + v[1] = sinPhase;
// CHECK-NOT: {{^\+}}
__global__ void angles(float *v) {
  float phase = v[0];
  v[0] = cosf(phase);
  v[1] = sinf(phase);
  phase += 1;
  v[2] = sinf(phase);
}

// CHECK-LABEL: kernel divisors
// CHECK: run: passed
// CHECK: + const float invScale = 1.0f / (2 * scale);
// CHECK-NEXT: #ifdef UNROLL
// CHECK: + v[i] = v[i] * invScale + v[i] * (1.0f / 3) + v[i] / 4 + v[i] / moving;
// CHECK: + v[i] *= rsqrtf(moving);
// CHECK-NOT: {{^\+}}
__global__ void divisors(float *v, int n, float scale) {
  float moving = 1;
#ifdef UNROLL
#pragma unroll
#endif
  for (int i = 0; i < n; ++i) {
    v[i] = v[i] / (2 * scale) + v[i] / 3 + v[i] / 4 + v[i] / moving;
    moving += 1;
    v[i] /= sqrtf(moving);
    int cell = i / scale;
    v[i] += cell;
  }
}

// CHECK-LABEL: kernel divisorsInverted
// CHECK-NOT: offer
__global__ void divisorsInverted(float *v) {
  const float x = v[0], inverse = 1 / x;
  v[1] = v[1] * inverse + v[2] / x;
}
void runDivisorsInverted(int, int) { divisorsInverted<<<1, 1>>>(buffer<float>(3, 1, 2)); }

// CHECK-LABEL: kernel generic<float>
// CHECK: run: passed
// CHECK: + const T invNorm = T(1) / norm;
template <class T> __global__ void generic(T *v) {
  T norm = v[2];
  v[0] /= norm;
  v[1] /= norm;
}

void runPowers(int n, int) { powers<<<1, 1>>>(buffer<double>(2, 0.5, 1), n); }
void runAngles(int, int) { angles<<<1, 1>>>(buffer<float>(3)); }
void runDivisors(int n, int m) { divisors<<<1, 1>>>(buffer<float>(n), n, m); }
void runGeneric(int, int) {
  generic<<<1, 1>>>(buffer<float>(3, 1, 2));
  generic<<<1, 1>>>(buffer<double>(3, 1, 2));
}
