// RUN: try-transform --run --sizes 7x3 -t constant-table %s | FileCheck %s

constexpr int Shades = 12;
__host__ __device__ void setShade(int ramp[Shades][2], int k, int value) {
  ramp[k][0] = value;
  ramp[k][1] = 255 - value;
}

// CHECK-LABEL: kernel a_ramp
// CHECK: offer constant-table table=ramp: exact
// CHECK-NOT: assumes
// CHECK: run: passed
// CHECK: +__host__ __device__ constexpr void setShade(
// CHECK: + static constexpr RampTable filledRamp = [] {
// CHECK: + const auto &ramp = filledRamp.ramp;
__global__ void a_ramp(int *v) {
  int ramp[Shades][2];
  int i;
  int k = 0;
  for (i = 0; i < 4; i++)
    setShade(ramp, k++, 255 * i / 4);
  for (i = 0; i < 8; i++)
    setShade(ramp, k++, 255 - 30 * i);
  v[threadIdx.x] = ramp[abs(v[threadIdx.x]) % Shades][threadIdx.x & 1];
}

// CHECK-LABEL: kernel b_shared_counter
// CHECK: run: passed
// CHECK: + int i = 0;
__global__ void b_shared_counter(float *v) {
  int i;
  float steps[8];
  for (i = 0; i < 8; i++)
    steps[i] = 1.0f / (i + 1);
  for (i = 0; i < 2; i++)
    v[threadIdx.x] += steps[int(v[threadIdx.x] * 100) & 7];
}

// CHECK-LABEL: kernel c_from_argument
// CHECK-NOT: offer
__global__ void c_from_argument(int *v, int n) {
  int steps[8];
  for (int i = 0; i < 8; i++)
    steps[i] = i * n;
  v[threadIdx.x] = steps[v[threadIdx.x] & 7];
}

__global__ void d_from_thread(int *v) {
  int steps[8];
  for (int i = 0; i < 8; i++)
    steps[i] = i + threadIdx.x;
  v[threadIdx.x] = steps[v[threadIdx.x] & 7];
}

__global__ void e_changed_later(int *v) {
  int counts[8];
  for (int i = 0; i < 8; i++)
    counts[i] = 0;
  counts[v[threadIdx.x] & 7]++;
  v[threadIdx.x] = counts[3];
}

__global__ void f_library(float *v) {
  float wave[8];
  for (int i = 0; i < 8; i++)
    wave[i] = sinf(i);
  v[threadIdx.x] = wave[int(v[threadIdx.x] * 100) & 7];
}

__global__ void g_count_is_used(int *v) {
  int odd[8];
  int count = 0;
  for (int i = 1; i < 16; i += 2)
    odd[count++] = i;
  v[threadIdx.x] = odd[abs(v[threadIdx.x]) % count];
}

void runAll(int n, int) {
  a_ramp<<<1, 32>>>(buffer<int>(32));
  b_shared_counter<<<1, 32>>>(buffer<float>(32));
  c_from_argument<<<1, 32>>>(buffer<int>(32), n);
  d_from_thread<<<1, 32>>>(buffer<int>(32));
  e_changed_later<<<1, 32>>>(buffer<int>(32));
  f_library<<<1, 32>>>(buffer<float>(32));
  g_count_is_used<<<1, 32>>>(buffer<int>(32));
}
