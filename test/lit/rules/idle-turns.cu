// RUN: gpuopt estimate %s --gpu h200 --grid 4096 --block 128 --arg first=60000 --arg last=60400 \
// RUN:   | FileCheck %s --implicit-check-not='[idle-turns]'
// RUN: gpuopt lint %s | not grep idle-turns

#define OUT out[blockIdx.x * 128 + threadIdx.x]

__global__ void band(const float *x, float *out, int first, int last) {
  float sum = 0;
  // CHECK-DAG: idle-turns.cu:[[@LINE+2]]:{{[0-9]+}}: warning: about {{9[0-9]}}% of this loop's turns only find that its work has ended{{.*}}[idle-turns]
  // CHECK-DAG: break out of the loop once the test on line [[@LINE+2]] skips the work
  for (int i = 0; i < last; i += blockDim.x)
    if (int column = first + i + threadIdx.x; column < last)
      sum += x[column];
  OUT = sum;
}

__global__ void continues(float *out, int first, int last) {
  // CHECK-DAG: idle-turns.cu:[[@LINE+1]]:{{.*}}[idle-turns]
  for (int i = 0; i < last; i += 128) {
    if (last - first <= i + threadIdx.x)
      continue;
    out[blockIdx.x * 512 + i + threadIdx.x] = i;
  }
}

// Near misses.

__global__ void lastTurnOnly(const float *x, float *out, int first, int last) {
  float sum = 0;
  for (int i = first; i < last; i += blockDim.x)
    if (i + threadIdx.x < last)
      sum += x[i + threadIdx.x];
  OUT = sum;
}

__global__ void startsLate(const float *x, float *out, int first, int last) {
  float sum = 0;
  for (int i = threadIdx.x; i < last; i += blockDim.x)
    if (i >= first)
      sum += x[i];
  OUT = sum;
}

__global__ void waits(const float *x, float *out, int first, int last) {
  float sum = 0;
  for (int i = 0; i < last; i += blockDim.x) {
    if (first + i + threadIdx.x < last)
      sum += x[i + threadIdx.x];
    __syncthreads();
  }
  OUT = sum;
}

__global__ void decays(const float *x, float *out, int first, int last) {
  float sum = 0;
  for (int i = 0; i < last; i += blockDim.x) {
    if (first + i + threadIdx.x < last)
      sum += x[i + threadIdx.x];
    sum *= 0.99f;
  }
  OUT = sum;
}

__global__ void usesCounter(const float *x, float *out, int first, int last) {
  float sum = 0;
  int i = 0;
  for (; i < last; i += blockDim.x)
    if (first + i + threadIdx.x < last)
      sum += x[i + threadIdx.x];
  OUT = sum + i;
}

__global__ void hasAnotherExit(const float *x, float *out, int first, int last) {
  float sum = 0;
  for (int i = 0; i < last; i += blockDim.x) {
    if (first + i + threadIdx.x < last)
      sum += x[i + threadIdx.x];
    if (i == 59904 && x[0] > 1e30f)
      break;
  }
  OUT = sum;
}

__global__ void window(const float *x, float *out, int first, int last) {
  float sum = 0;
  for (int i = 0; i < last; i += blockDim.x)
    if (i + threadIdx.x - (first - 60000) < 400)
      sum += x[i + threadIdx.x];
  OUT = sum;
}

__global__ void usesNextCounter(const float *x, float *out, int first, int last) {
  float sum = 0;
  int i = 0;
  while ((i += 128) < last)
    if (first + i + threadIdx.x < last)
      sum += x[i + threadIdx.x];
  OUT = first > 0 ? sum : sum + i;
}
