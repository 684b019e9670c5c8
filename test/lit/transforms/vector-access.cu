// RUN: try-transform -t vector-access -p 'items=4' --run --unseen --sizes 70x45,1x1,333x7,64x8 %s \
// RUN:   | grep -v '^ //' | FileCheck %s
// RUN: try-transform -t vector-access -k h_partial --light %s | FileCheck %s --check-prefix=REFUSED
// RUN: try-transform -t vector-access -p neighbours --run --unseen --sizes 70x45,1x1 %s \
// RUN:   | grep -v '^ //' | FileCheck %s --check-prefix=OWN

// Rows of odd lengths are not aligned, and take the tail. The launch covers the guard's bound.
// CHECK-LABEL: kernel a_rows
// CHECK: offer vector-access items=4 form=threads: exact
// CHECK-NOT: {{assumes|numBlocks}}
// CHECK: run: passed
// CHECK: packedOut.items[item] = scales[row] * packedWeights.items[item];
__global__ void a_rows(const signed char *weights, const float *scales, float *out, int rows, int cols) {
  int col = blockIdx.x * blockDim.x + threadIdx.x;
  int row = blockIdx.y * blockDim.y + threadIdx.y;
  if (row >= rows || col >= cols)
    return;
  int at = row * cols + col;
  out[at] = scales[row] * weights[at];
}

// With no guard, the old grid's size decides where the work ends.
// CHECK-LABEL: kernel b_unguarded
// CHECK: numBlocks=grid.x
// CHECK: run: passed
__global__ void b_unguarded(const unsigned char *in, unsigned char *out) {
  int i, t = threadIdx.x;
  i = blockIdx.x * blockDim.x + t;
  out[i] = in[i] ^ (i % 4 == 0 ? 0xff : 0);
}

// CHECK-LABEL: kernel c_stencil
// CHECK: run: passed
// CHECK: item - 1 >= 0 ? packedIn.items[item - 1] : in[i - 1]
__global__ void c_stencil(const float *in, float *out, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i > 0 && i < n - 1)
    out[i] = in[i - 1] + in[i] + in[i + 1];
}

// CHECK-LABEL: kernel d_masked
// CHECK: assumes: {{.*}}mean[i] exists also where
// CHECK: run: passed
__global__ void d_masked(const int *mask, float *__restrict__ mean, size_t n) {
  size_t i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n)
    return;
  if (mask[i] == 0)
    mean[i] = 0.5f * mean[i] + 1;
}

// An argument says whether the buffer is there at all, so it is not read ahead.
// CHECK-LABEL: kernel e_optional
// CHECK-NOT: loadPac{{k}}<packSize>(&bias
__global__ void e_optional(const float *in, const float *bias, float *out, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n)
    out[i] = in[i] + (bias ? bias[i] : 0);
}

// CHECK-LABEL: kernel f_strided
// CHECK: offer vector-access items=4 form=strided-loop: exact
// CHECK: assumes: in and out never overlap
// CHECK: run: passed
__global__ void f_strided(const float *in, float *out, int n) {
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x)
    out[i] += in[i] * i;
}

// CHECK-LABEL: kernel g_counted
// CHECK: assumes: count only matters once it is combined over all threads
// CHECK: run: passed
__global__ void g_counted(const int *in, int *total, int n) {
  int count = 0;
  in += blockIdx.x * n;
  for (int i = threadIdx.x; i < n; i += blockDim.x)
    count += in[i] > 5;
  atomicAdd(total, count);
}

// CHECK-LABEL: kernel h_partial
// CHECK-NOT: offer
// REFUSED: refusal vector-access {{.*}} each thread carries its own sum
__global__ void h_partial(const int *in, int *out, int n) {
  int sum = 0;
  for (int i = threadIdx.x; i < n; i += blockDim.x)
    sum += in[i];
  out[threadIdx.x] = sum;
}

// CHECK-LABEL: kernel i_chunk
// CHECK: offer vector-access items=4 form=own-loop: exact
// CHECK-NOT: assumes
// CHECK: run: passed
__global__ void i_chunk(const float *in, float *out, int m) {
  float sum = 0;
  for (int k = 0; k < m; ++k)
    sum += in[threadIdx.x * m + k];
  out[threadIdx.x] = sum;
}

// CHECK-LABEL: kernel j_running
// CHECK: refusal vector-access items=4 form=own-loop: line {{[0-9]+}} may reach what line {{[0-9]+}} writes
__global__ void j_running(float *x, int m) {
  for (int k = 0; k < m; ++k)
    x[threadIdx.x * 64 + k + 1] += x[threadIdx.x * 64 + k];
}

// A start in braces cannot be rewritten as an expression.
// CHECK-LABEL: kernel j_braced
// CHECK-NOT: form=own-loop
// CHECK-LABEL: kernel k_structs
__global__ void j_braced(const float *in, float *out, int m) {
  float sum = 0;
  for (int k{0}; k < m; ++k)
    sum += in[threadIdx.x * m + k];
  out[threadIdx.x] = sum;
}

struct Body {
  float x, y, vx, vy;
};

// OWN-LABEL: kernel k_structs
// OWN: run: passed
// OWN: Body p = loadWid{{e}}<Body>(&from[i]);
// OWN: storeWid{{e}}<Body>(&to[i], p);
__global__ void k_structs(const Body *from, Body *to, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n)
    return;
  Body p = from[i];
  p.x += p.vx;
  to[i] = p;
}

// OWN-LABEL: kernel l_members
// OWN: run: passed
// OWN: loadWid{{e}}<Pac{{k}}<float, 4>>(&from[i].x)
// OWN: storeWid{{e}}(&out[2 * i], packedOut);
__global__ void l_members(const Body *from, float *out) {
  int i = threadIdx.x;
  float x = from[i].x + from[i].vx, y = from[i].y + from[i].vy;
  out[2 * i] = x;
  out[2 * i + 1] = y;
}

void runAll(int n, int m) {
  const int blocks = (n + 31) / 32;
  a_rows<<<dim3(blocks, (m + 1) / 2), dim3(32, 2)>>>(buffer<signed char>(n * m), buffer<float>(m), zeros<float>(n * m), m, n);
  b_unguarded<<<m, 7>>>(buffer<unsigned char>(m * 7), zeros<unsigned char>(m * 7));
  c_stencil<<<blocks, 32>>>(buffer<float>(n), zeros<float>(n), n);
  c_stencil<<<blocks, 32>>>(buffer<float>(n + 1) + 1, zeros<float>(n), n);
  d_masked<<<blocks, 32>>>(buffer<int>(n, 0, 1), buffer<float>(n), n);
  e_optional<<<blocks, 32>>>(buffer<float>(n), nullptr, zeros<float>(n), n);
  f_strided<<<2, 32>>>(buffer<float>(n), buffer<float>(n), n);
  g_counted<<<3, 32>>>(buffer<int>(3 * n, 0, 9), zeros<int>(1), n);
  h_partial<<<1, 32>>>(buffer<int>(n, 0, 9), zeros<int>(32), n);
  i_chunk<<<1, 32>>>(buffer<float>(32 * m), zeros<float>(32), m);
  j_running<<<1, 2>>>(buffer<float>(128), m);
  j_braced<<<1, 32>>>(buffer<float>(32 * m), zeros<float>(32), m);
  k_structs<<<blocks, 32>>>((Body *)buffer<float>(4 * n), (Body *)zeros<float>(4 * n), n);
  k_structs<<<blocks, 32>>>((Body *)(buffer<float>(4 * n + 1) + 1), (Body *)(zeros<float>(4 * n + 1) + 1), n);
  l_members<<<1, 32>>>((Body *)buffer<float>(128), zeros<float>(64));
  l_members<<<1, 32>>>((Body *)(buffer<float>(129) + 1), zeros<float>(65) + 1);
}
