// A helper or macro that stands for the thread's index is written out where an edit needs that.
// RUN: try-transform --run -t swap-axes -p indices --sizes 70x45,1x1,5x130 %s | grep -v '^ *// ' | FileCheck %s --check-prefix=AXES
// RUN: try-transform --run -t regroup-threads -k c_guarded --sizes 70x45,1x1,5x130 %s | grep -v '^ *// ' | FileCheck %s --check-prefix=REGROUP
// RUN: try-transform --run -t vector-access -k d_loop --sizes 70x45,1x1,5x130 %s | grep -v '^ *// ' | FileCheck %s --check-prefix=VECTOR
// RUN: try-transform --light --unseen -t swap-axes -k a_helper %s | FileCheck %s --check-prefix=UNSEEN
// UNSEEN-NOT: offer
// UNSEEN: refusal swap-axes{{.*}} rowOfThread reads the thread's indices for other kernels too
// UNSEEN-NOT: offer

__device__ int rowOfThread() {
  return blockIdx.x * blockDim.x + // the block's first
         threadIdx.x;
}
__device__ unsigned columnOfThread() { return blockIdx.y * blockDim.y + threadIdx.y; }
#define ROW (blockIdx.x * blockDim.x + threadIdx.x)
#define PLACE(name, axis) const int name = blockIdx.axis * blockDim.axis + threadIdx.axis
#define GUARDED(name, limit)                              \
  const int name = blockIdx.x * blockDim.x + threadIdx.x; \
  if (name >= (limit)) return
#define PASTED(name) const int name##Place = blockIdx.x * blockDim.x + threadIdx.x

// AXES-LABEL: kernel a_helper
// AXES: offer swap-axes axis=y scope=indices: exact
// AXES: run: passed
// AXES-NOT: + __device__
// AXES: + const int row = blockIdx.y * blockDim.y + threadIdx.y;
// AXES: + const int column = blockIdx.x * blockDim.x + threadIdx.x;
__global__ void a_helper(float *x, int rows, int columns) {
  const int row = rowOfThread();
  const int column = columnOfThread();
  if (row < rows && column < columns)
    x[row * columns + column] += row;
}
void runHelper(int n, int m) {
  a_helper<<<dim3((n + 31) / 32, (m + 7) / 8), dim3(32, 8)>>>(buffer<float>(n * m), n, m);
}

// The helper's result is signed, and the sum that it returns is not.
// AXES-LABEL: kernel a_signed
// AXES: run: passed
// AXES: + x[row * columns + column] += int(blockIdx.y * blockDim.y + threadIdx.y) - 5;
__global__ void a_signed(float *x, int rows, int columns) {
  const int row = rowOfThread(), column = columnOfThread();
  if (row < rows && column < columns)
    x[row * columns + column] += rowOfThread() - 5;
}
void runSigned(int n, int m) {
  a_signed<<<dim3((n + 31) / 32, (m + 7) / 8), dim3(32, 8)>>>(buffer<float>(n * m), n, m);
}

// AXES-LABEL: kernel b_macros
// AXES: run: passed
// AXES-NOT: + #define
// AXES: + const int row = (blockIdx.y * blockDim.y + threadIdx.y);
// AXES: + const int column = blockIdx.x * blockDim.x + threadIdx.x;
template <class T> __global__ void b_macros(T *x, int rows, int columns) {
  const int row = ROW;
  PLACE(column, y);
  if (row < rows && column < columns)
    x[row * columns + column] += row;
}
void runMacros(int n, int m) {
  b_macros<<<dim3((n + 31) / 32, (m + 7) / 8), dim3(32, 8)>>>(buffer<float>(n * m), n, m);
}

// AXES-LABEL: kernel b_pasted
// AXES-NEXT: refusal swap-axes{{.*}} it would change the definition of the macro PASTED
__global__ void b_pasted(float *x, int rows, int columns) {
  PASTED(row);
  const int column = blockIdx.y * blockDim.y + threadIdx.y;
  if (rowPlace < rows && column < columns)
    x[rowPlace * columns + column] += 1;
}
void runPasted(int n, int m) {
  b_pasted<<<dim3((n + 31) / 32, (m + 7) / 8), dim3(32, 8)>>>(buffer<float>(n * m), n, m);
}

// REGROUP-LABEL: kernel c_guarded
// REGROUP: offer regroup-threads
// REGROUP: run: passed
// REGROUP: - GUARDED(i, min(n, m));
__global__ void c_guarded(const float *in, float *out, int n, int m) {
  GUARDED(i, min(n, m));
  float x = in[i];
  if (i % 2)
    for (int turn = 0; turn < 5; ++turn) x = x * x + 1;
  out[i] = x;
}
void runGuarded(int n, int m) {
  c_guarded<<<(n * m + 63) / 64, 64>>>(buffer<float>(n * m), buffer<float>(n * m), n * m, n * m);
}

#define FOR_EACH(i, n) \
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < (n); i += blockDim.x * gridDim.x)

// VECTOR-LABEL: kernel d_loop
// VECTOR: offer vector-access
// VECTOR: run: passed
// VECTOR: - FOR_EACH(index, count) {
__global__ void d_loop(const unsigned char *in, unsigned char *out, int count) {
  FOR_EACH(index, count) { out[index] = in[index] / 2; }
}
void runLoop(int n, int m) {
  d_loop<<<3, 64>>>(buffer<unsigned char>(n * m), buffer<unsigned char>(n * m), n * m);
}
