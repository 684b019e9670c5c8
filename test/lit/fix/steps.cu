// A kernel's second edit is written for the text that the first leaves. Each risk is named, and a
// comment still silences its line after that has moved.
// RUN: %copy
// RUN: gpuopt fix --unsafe a.cu >said && FileCheck %s <a.cu && FileCheck %s --check-prefix=SAID <said
// RUN: gpuopt fix --unsafe a.cu 2>&1 | grep "^0 edits made"

// SAID-DAG: note: it makes the results less exact
// SAID-DAG: note: it changes the rounding
// SAID-DAG: fixed: let threadIdx.x choose the column
// CHECK: int row = blockIdx.y * blockDim.y + threadIdx.y,
// CHECK: sum += square(y - 1) + y * y * y;
// CHECK: sum = sum * 0.3f;
// CHECK: sum += x * 0.7;
__global__ void many(const float *__restrict__ in, float *__restrict__ out, int n) {
  int row = blockIdx.x * blockDim.x + threadIdx.x, column = blockIdx.y * blockDim.y + threadIdx.y;
  float x = in[row * n + column], sum = 0;
  for (int k = 0; k < n; ++k) {
    float y = x - k;
    sum += powf(y - 1, 2.0f) + powf(y, 3.0f);
    sum = sum * 0.3;
    sum += x * 0.7; // NOLINT
  }
  out[row * n + column] = sum;
}

void launch(float *in, float *out) { many<<<dim3(16, 64), dim3(32, 8)>>>(in, out, 512); }
