// RUN: try-transform --run -t stage-tile --lead wrong-axis --sizes 70x37,1x1,5x66 %s | FileCheck %s

// CHECK-LABEL: kernel scatters
// CHECK-NEXT: offer stage-tile tile=32x32: exact
// CHECK-NEXT: advice: collect each block's results in a padded shared tile, and write them to out row by row
// CHECK-NEXT: assumes: out overlaps no other buffer
// CHECK: observed launch: <<<3x2, 32x8, 0>>>
// CHECK-NEXT: run: passed
// CHECK: + __shared__ float outTile[tileRows][tileColumns + 1];
// CHECK: + {{ *}}outTile[localRow][localColumn] = 2 * value;
// CHECK: + __syncthreads();
// CHECK: + {{ *}}out[x * m + y] = outTile[localRow][localColumn];
__global__ void scatters(const float *in, float *out, int n, int m) {
  int x = blockIdx.x * blockDim.x + threadIdx.x;
  int y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x < n && y < m) {
    const float value = in[y * n + x];
    out[x * m + y] = 2 * value;
  }
}

void runScatters(int n, int m) {
  scatters<<<dim3((n + 15) / 16, (m + 15) / 16), dim3(16, 16)>>>(buffer<float>(n * m),
                                                                 zeros<float>(n * m), n, m);
}

// The loads are the scattered ones. One store lies along them, and needs no tile.
// CHECK-LABEL: kernel gathers
// CHECK-NEXT: offer stage-tile tile=32x32: exact
// CHECK-NOT: assumes
// CHECK: run: passed
// CHECK-NOT: copyTile
template <class T>
__global__ void gathers(const T *__restrict__ in, T *__restrict__ out, T *__restrict__ copy, int n,
                        int m) {
  const size_t x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x >= n || y >= m)
    return;
  T value = in[x * m + y];
  out[y * n + x] = value;
  copy[x * m + y] = value;
}

// Its launch leaves rows out.
void runGathers(int n, int m) {
  gathers<<<dim3((n + 31) / 32, m / 8 + 1), dim3(32, 4)>>>(
      buffer<double>(n * m), zeros<double>(n * m), zeros<double>(n * m), n, m);
}

// CHECK-LABEL: kernel flat
// CHECK-NEXT: offer stage-tile tile=32x32: exact
// CHECK: run: passed
__global__ void flat(const int *in, int *out, int n, int m) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n * m)
    out[i % n * m + i / n] = in[i];
}

void runFlat(int n, int m) {
  flat<<<(n * m + 63) / 64, 64>>>(buffer<int>(n * m), zeros<int>(n * m), n, m);
}

#define SIDE 16
#define PASS 4

// A block walks down a taller tile. The launch stays, and other blocks take the old path.
// CHECK-LABEL: kernel walksDown
// CHECK-NEXT: offer stage-tile tile=16x16 in-place: exact
// CHECK-NOT: launch:
// CHECK: run: passed
// CHECK: + constexpr int tileColumns = 16, blockRows = PASS, tileRows = SIDE;
__global__ void walksDown(const float *in, float *out, int n, int m) {
  int x = blockIdx.x * SIDE + threadIdx.x;
  int y = blockIdx.y * SIDE + threadIdx.y;
  for (int down = 0; down < SIDE; down += PASS)
    if (x < n && y + down < m)
      out[x * m + y + down] = in[(y + down) * n + x];
}

void runWalksDown(int n, int m) {
  const dim3 grid((n + SIDE - 1) / SIDE, (m + SIDE - 1) / SIDE);
  for (int width : (int[]){SIDE, SIDE / 2})
    walksDown<<<grid, dim3(width, PASS)>>>(buffer<float>(n * m), zeros<float>(n * m), n, m);
}

// Near misses.

// CHECK-LABEL: kernel straight
// CHECK-NOT: offer
__global__ void straight(const float *in, const float *scale, float *out, int n) {
  int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  out[y * n + x] = in[y * n + x] * scale[y];
}

// CHECK-LABEL: kernel mirrors
// CHECK-NEXT: refusal stage-tile: line [[@LINE+4]] may use a buffer that another access writes
__global__ void mirrors(float *a, int n) {
  int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x < y)
    a[x * n + y] = a[y * n + x];
}

// CHECK-LABEL: kernel masked
// CHECK-NEXT: refusal stage-tile: another thread could not tell whether or where line [[@LINE+4]] stores
__global__ void masked(const float *in, float *out, int n) {
  int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  if (in[y * n + x] > 0)
    out[x * n + y] = in[y * n + x];
}

// CHECK-LABEL: kernel adds
// CHECK-NEXT: refusal stage-tile: line [[@LINE+3]] is no plain store of an element
__global__ void adds(const float *in, float *out, int n) {
  int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  out[x * n + y] += in[y * n + x];
}

// CHECK-LABEL: kernel carries
// CHECK-NOT: offer
__global__ void carries(const float *in, float *out, int n) {
  int x = blockIdx.x * SIDE + threadIdx.x, y = blockIdx.y * SIDE + threadIdx.y;
  float sum = 0;
  for (int down = 0; down < SIDE; down += PASS) {
    sum += in[(y + down) * n + x];
    out[x * n + y + down] = sum;
  }
}

void runCarries(int n, int m) {
  carries<<<1, dim3(SIDE, PASS)>>>(buffer<float>(SIDE * SIDE), zeros<float>(SIDE * SIDE), SIDE);
}
