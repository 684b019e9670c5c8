// RUN: %copy
// RUN: gpuopt fix a.cu >said && FileCheck %s <a.cu && FileCheck %s --check-prefix=SAID <said
// RUN: $CUDA_HOME/bin/nvcc -arch=sm_90 -c a.cu
#define ADD v[row * n + col] += 1
#define ROW int row = blockIdx.x * blockDim.x + threadIdx.x
#define COL int col = blockIdx.y * blockDim.y + threadIdx.y

// CHECK: int row = blockIdx.y * blockDim.y + threadIdx.y;
// CHECK: int col = blockIdx.x * blockDim.x + threadIdx.x;
__global__ void exact(float *v, int n) {
  int row = blockIdx.x * blockDim.x + threadIdx.x;
  int col = blockIdx.y * blockDim.y + threadIdx.y;
  ADD;
}

// Its blocks differ between launches, so each is turned on its side.
// CHECK: int ownRow() { return threadIdx.y + blockDim.y * blockIdx.x; }
__device__ int ownRow() { return threadIdx.x + blockDim.x * blockIdx.x; }
template <class T> __global__ void sized(T *v, int n) {
  int row = ownRow(), col = blockIdx.y * blockDim.y + threadIdx.y;
  v[row * n + col] *= 3;
}

// Its tile is written into the kernel, so only the threads within a block can change places.
// CHECK: int row = blockIdx.x * 32 + threadIdx.y, col = blockIdx.y * 8 + threadIdx.x;
__global__ void tiled(float *v, int n) {
  int row = blockIdx.x * 32 + threadIdx.x, col = blockIdx.y * 8 + threadIdx.y;
  v[row * n + col] *= 5;
}

// SAID-DAG: no edit: all its launches would have to change, and line {{[0-9]+}} takes its address
__global__ void indirect(float *v, int n) {
  int row = blockIdx.x * blockDim.x + threadIdx.x, col = blockIdx.y * blockDim.y + threadIdx.y;
  v[row * n + col] *= 7;
}

// SAID-DAG: no edit: commonRow reads the thread's indices for other kernels too
// CHECK: int commonRow() { return blockIdx.x * blockDim.x + threadIdx.x; }
__device__ int commonRow() { return blockIdx.x * blockDim.x + threadIdx.x; }
__global__ void line(float *v) { v[commonRow()] = 0; }
__global__ void sharing(float *v, int n) { v[commonRow() * n + blockIdx.y * blockDim.y + threadIdx.y] = 1; }

// SAID-DAG: no edit: it would change the definition of the macro ROW
__global__ void inMacro(float *v, int n) { ROW; COL; v[row * n + col] *= 9; }

// SAID-DAG: no edit: a library, assembly or code under an #if reads the thread's indices too
__global__ void converted(float *v, int n) {
  const dim3 t = threadIdx;
  v[(blockIdx.x * blockDim.x + t.x) * n + blockIdx.y * blockDim.y + threadIdx.y] = 2;
}

void launch(float *v, double *w, int m, dim3 grid) {
  const int n = 1024;
  // CHECK: exact<<<dim3((n / 8 + 3) / 4, n / 32 * 4), dim3(32, 8)>>>(v, n);
  exact<<<dim3(n / 32, n / 8), dim3(32, 8)>>>(v, n);
  dim3 block(32, 8);
  // CHECK: sized<<<grid, dim3(block.y, block.x)>>>(v, m);
  sized<<<grid, block>>>(v, m);
  // CHECK: sized<<<dim3(m >> 4, m / 16), dim3(16, 16)>>>(w, m);
  sized<<<dim3(m >> 4, m / 16), dim3(16, 16)>>>(w, m);
  // CHECK: tiled<<<grid, dim3(block.y, block.x)>>>(v, m);
  tiled<<<grid, block>>>(v, m);
  void *arguments[] = {&v, &m};
  cudaLaunchKernel((void *)indirect, grid, block, arguments);
}
