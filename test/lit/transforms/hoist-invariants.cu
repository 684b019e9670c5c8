// RUN: try-transform -t hoist-invariants --run --sizes 7x5,1x1,3x19 %s | FileCheck %s

// CHECK-LABEL: kernel rotate
// CHECK: offer hoist-invariants lift=calls: exact
// CHECK: run: passed
// CHECK: + const float cosTwice = cosf(2 * angle);
// CHECK: offer hoist-invariants lift=divisors: rounding
// CHECK: run: passed
// CHECK: + const float inverseM = 1.0f / m;
// CHECK: + out[threadIdx.x * m + k] = in[k] * cosf(twice) * inverseM + angle * inverseM;
__global__ void rotate(const float *in, float *out, int m) {
  const float angle = in[threadIdx.x];
  for (int k = 0; k < m; ++k) {
    float twice = 2 * angle;
    out[threadIdx.x * m + k] = in[k] * cosf(twice) / m + angle / m;
  }
}

// The size that is not observed has more turns than the table has entries.
// CHECK-LABEL: kernel decay
// CHECK: offer hoist-invariants table=t: exact
// CHECK: run: passed
// CHECK: + __shared__ float powTable[tableSize];
// CHECK: + {{.*}}(t - 1 < tableSize ? powTable[t - 1] : powf(rate, t))
__global__ void decay(float *x, float rate, int n, int steps) {
  if (threadIdx.x >= n)
    return;
  for (int t = 1; t <= steps; t++)
    x[threadIdx.x] += powf(rate, t);
}

// CHECK-LABEL: kernel blur
// CHECK: offer hoist-invariants table=j,i: exact
// CHECK: run: passed
__global__ void blur(const float *in, float *out, float width, int radius) {
  float sum = 0;
  for (int j = -radius; j <= radius; ++j)
    for (int i = 0; i < 3; ++i) {
      const int square = i * i + j * j;
      sum += in[threadIdx.x + i] * expf(-square * width);
    }
  out[threadIdx.y * blockDim.x + threadIdx.x] = sum;
}

// Near misses.

// CHECK-LABEL: kernel leftAlone
// CHECK-NOT: offer
__global__ void leftAlone(float *x, int *cells, float size, int m) {
  float phase = threadIdx.x;
  for (int k = 0; k < m; ++k) {
    // Its argument changes, is stored to, or differs between threads and turns.
    phase = sinf(phase);
    x[0] = expf(x[0]) + logf(k + threadIdx.x + 1.0f) + phase;
    // The last bit of a quotient may decide its cell.
    const float place = x[k] / size;
    cells[k] = place;
    // The compiler multiplies already.
    x[k] = x[k] / 4.0f;
  }
}

void runAll(int n, int m) {
  rotate<<<1, 4>>>(buffer<float>(m + 4), zeros<float>(4 * m), m);
  decay<<<1, 8>>>(buffer<float>(n), 0.9f, n, m);
  blur<<<1, dim3(4, 2)>>>(buffer<float>(7), zeros<float>(8), 0.1f, m);
}
