// Edits must suit the file's macros, and the launches that were not replayed.
//
// RUN: try-transform --run -t vector-access -p items=4 -k a_macros --observe 400000x1 \
// RUN:   --sizes 70x1 %s | FileCheck %s --check-prefix=MACROS
// RUN: try-transform --run -t load-ahead -p batch=8 -k b_blocks --observe 4000x1 --sizes 70x1 %s \
// RUN:   | FileCheck %s --check-prefix=BLOCKS

#define N 3
#define first 1

// MACROS: run: passed
// MACROS: +template <typename T, int N_>
__global__ void a_macros(const float *__restrict__ x, float *__restrict__ y, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n)
    y[i] = N * x[i] + first;
}

// BLOCKS: kernel b_blocks<32>
// BLOCKS: run: passed
// BLOCKS: +{{.*}} __launch_bounds__(1024) b_blocks(
template <int Threads> __global__ void b_blocks(const int *x, int *sums, int n) {
  int sum = 0;
  for (int i = threadIdx.x; i < n; i += Threads)
    sum += x[i];
  sums[threadIdx.x] = sum;
}

void runAll(int n, int) {
  a_macros<<<(n + 63) / 64, 64>>>(buffer<float>(n), zeros<float>(n), n);
  b_blocks<32><<<1, 32>>>(buffer<int>(n), zeros<int>(32), n);
  b_blocks<512><<<1, 512>>>(buffer<int>(n), zeros<int>(512), n);
}
