// RUN: try-transform -t compact-lanes --run --sizes 3x64,1x1,2x45 %s | grep -v '^ // ' | FileCheck %s

// CHECK-LABEL: kernel sweeps
// CHECK: offer compact-lanes: exact
// CHECK: +    const unsigned worker = (2 * s) * (threadIdx.x + 1) - 1;
// CHECK: +  const unsigned worker2 = 3 * threadIdx.x;
__global__ void sweeps(const int *in, int *out) {
  __shared__ int v[64];
  const unsigned t = threadIdx.x;
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  v[t] = in[i];
  __syncthreads();
  for (unsigned s = 1; s < blockDim.x; s *= 2) {
    if (t % (2 * s) == 2 * s - 1) v[t] += v[t - s];
    __syncthreads();
  }
  if (threadIdx.x % 3 == 0 && t + 1 < blockDim.x) out[i] = v[t + 1];
}
void runSweeps(int n, int m) { sweeps<<<n, m>>>(buffer<int>(n * m), zeros<int>(n * m)); }

// CHECK-LABEL: kernel ownValue
// CHECK-NEXT: refusal compact-lanes: the branch needs x, which only its old thread has
__global__ void ownValue(const float *__restrict__ in, float *out) {
  const float x = in[threadIdx.x];
  if (threadIdx.x % 4 == 0) out[threadIdx.x] = x;
}

// CHECK-LABEL: kernel unfenced
// CHECK-NEXT: refusal compact-lanes: no barrier parts the branch from line [[@LINE+2]]
__global__ void unfenced(float *out) {
  out[threadIdx.x] = 1;
  if (threadIdx.x % 4 == 0) out[threadIdx.x] += 1;
}

// CHECK-LABEL: kernel someLeft
// CHECK-NEXT: refusal compact-lanes: not all threads may reach
__global__ void someLeft(float *out, int n) {
  if (threadIdx.x >= n) return;
  if (threadIdx.x % 4 == 0) out[threadIdx.x] = 1;
}

// CHECK-LABEL: kernel otherRemainder
// CHECK-NOT: offer
__global__ void otherRemainder(float *out) {
  if (threadIdx.x % 4 == 1) out[threadIdx.x] = 1;
}
