// RUN: try-transform --run -t shared-constant --observe 4000x3000 --sizes 70x5,1x1 %s \
// RUN:   | grep -v '^ //' | FileCheck %s
// RUN: try-transform --run -t shared-constant -k e_asked --param STEPS=2,4,8 --param NONE=1 \
// RUN:   --sizes 70x5,300x1 %s | FileCheck %s --check-prefix=ASKED

#define TILE 16
#define ROW (TILE + 1)
constexpr int Threads = 64;
#define COMMON 64
#define PADDED 64
#define STEPS 4

// CHECK-LABEL: kernel a_transpose
// CHECK: offer shared-constant TILE=8: exact
// CHECK: +#define TILE 8
// CHECK: offer shared-constant TILE=32: exact
// CHECK-NOT: TILE=64
__global__ void a_transpose(const float *x, float *y, int n, int m) {
  __shared__ float tile[TILE][ROW];
  int row = blockIdx.y * TILE, column = blockIdx.x * TILE;
  if (row + threadIdx.y < m && column + threadIdx.x < n)
    tile[threadIdx.y][threadIdx.x] = x[(row + threadIdx.y) * n + column + threadIdx.x];
  __syncthreads();
  if (row + threadIdx.x < m && column + threadIdx.y < n)
    y[(column + threadIdx.y) * m + row + threadIdx.x] = tile[threadIdx.x][threadIdx.y];
}

// CHECK-LABEL: kernel b_template
// CHECK: offer shared-constant Threads=128: exact
// CHECK: +constexpr int Threads = 128;
template <int Size> __global__ void b_template(float *x, int n) {
  for (int i = threadIdx.x; i < n; i += Size)
    x[blockIdx.x * n + i] += 1;
}

// CHECK-LABEL: kernel c_first
// CHECK: offer shared-constant COMMON=32
// CHECK: +#define C_FIRST_COMMON 32
// CHECK: + int i = blockIdx.x * C_FIRST_COMMON + threadIdx.x;
// CHECK: + c_first<<<(n + C_FIRST_COMMON - 1) / C_FIRST_COMMON, C_FIRST_COMMON>>>
__global__ void c_first(float *x, int n) {
  int i = blockIdx.x * COMMON + threadIdx.x;
  if (i < n)
    x[i] += 1;
}

// CHECK-LABEL: kernel c_second
// CHECK: offer shared-constant COMMON=32
// CHECK: refusal shared-constant COMMON=128: its sizes would have to be multiples of a larger COMMON
__global__ void c_second(float *x) { x[blockIdx.x * COMMON + threadIdx.x] += 1; }

// CHECK-LABEL: kernel d_host_too
// CHECK-NEXT: refusal shared-constant PADDED=32: line {{[0-9]+}} uses PADDED for more than this kernel and its launch
__global__ void d_host_too(float *x) { x[threadIdx.x] = PADDED; }

// ASKED: refusal shared-constant NONE: the project's sources define no macro or constant NONE
// ASKED: offer shared-constant STEPS=2
// ASKED: +#define STEPS 2
// ASKED-NOT: STEPS=4
// ASKED: offer shared-constant STEPS=8
__global__ void e_asked(float *x, int n) {
  for (int step = 0; step < STEPS; ++step)
    if (int i = (blockIdx.x * STEPS + step) * 32 + threadIdx.x; i < n)
      x[i] += 1;
}

void runAll(int n, int m) {
  dim3 block(TILE, TILE), grid((n + TILE - 1) / TILE, (m + TILE - 1) / TILE);
  a_transpose<<<grid, block>>>(buffer<float>(n * m), zeros<float>(n * m), n, m);
  b_template<Threads><<<m, Threads>>>(buffer<float>(n * m), n);
  c_first<<<(n + COMMON - 1) / COMMON, COMMON>>>(buffer<float>(n), n);
  const int count = m * 64;
  c_second<<<count / COMMON, COMMON>>>(buffer<float>(count));
  float *padded = buffer<float>(PADDED);
  d_host_too<<<1, PADDED>>>(padded);
  e_asked<<<(n + 32 * STEPS - 1) / (32 * STEPS), 32>>>(buffer<float>(n), n);
}
