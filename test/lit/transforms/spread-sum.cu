// RUN: try-transform --run -t spread-sum --sizes 64x1,1x1,37x1 %s | grep -v '^ //' | FileCheck %s

// CHECK-LABEL: kernel a_sum_and_maximum
// CHECK: offer spread-sum: rounding
// CHECK: run: passed
// CHECK: + for (int i = 1 + threadIdx.x; i < n; i += blockDim.x) {
// CHECK: + sum += shareOfSum;
__global__ void a_sum_and_maximum(const float *x, float *out, int n) {
  __shared__ float parts[64];
  parts[threadIdx.x] = x[blockIdx.x * 64 + threadIdx.x];
  __syncthreads();
  if (threadIdx.x == 0) {
    float sum = parts[0];
    int most = 0;
    for (int i = 1; i < n; ++i) {
      sum += parts[i];
      most = max(most, int(parts[i] * 9));
    }
    out[blockIdx.x] = sum + most;
  }
}

// CHECK-LABEL: kernel b_running_sum
// CHECK-NOT: offer
__global__ void b_running_sum(int *x, int n) {
  __syncthreads();
  if (threadIdx.x == 0) {
    int sum = 0;
    for (int i = 0; i < n; ++i)
      x[i] = sum += x[i];
  }
}

__global__ void c_stores_first(int *x, int n) {
  __syncthreads();
  if (threadIdx.x == 0) {
    x[0] = 7;
    int sum = 0;
    for (int i = 0; i < n; ++i)
      sum += x[i];
    x[0] = sum;
  }
}

__global__ void d_own_factor(int *x, int n) {
  const int factor = threadIdx.x + 2;
  __syncthreads();
  if (threadIdx.x == 0) {
    int sum = 0;
    for (int i = 0; i < n; ++i)
      sum += factor * x[i];
    x[0] = sum;
  }
}

__global__ void e_recurrence(int *x, int n) {
  __syncthreads();
  if (threadIdx.x == 0) {
    unsigned hash = 0;
    for (int i = 0; i < n; ++i)
      hash = hash * 31 + x[i];
    x[0] = hash;
  }
}

void runAll(int n, int) {
  a_sum_and_maximum<<<2, 64>>>(buffer<float>(128, 0, 1), zeros<float>(2), n);
  b_running_sum<<<1, 64>>>(buffer<int>(n), n);
  c_stores_first<<<1, 64>>>(buffer<int>(n), n);
  d_own_factor<<<1, 64>>>(buffer<int>(n), n);
  e_recurrence<<<1, 64>>>(buffer<int>(n), n);
}
