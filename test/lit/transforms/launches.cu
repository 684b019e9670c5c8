// How launches are rewritten, shown with block-shape.
//
// RUN: try-transform --run -t block-shape -p block=256 --observe 4000000x3000 --sizes 70x5,1x1 %s \
// RUN:   | FileCheck %s
// RUN: try-transform --light -t block-shape -p block=256 --unseen %s -- -DUNSEEN \
// RUN:   | FileCheck %s --check-prefix=UNSEEN

#define CEIL_DIV(a, b) (((a) + (b) - 1) / (b))
#define SIZE 32
#define EACH(x, n)                                                                                 \
  if (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n)                                        \
  x[i] += i

// CHECK-LABEL: kernel a_private
// CHECK: - int threads = 32;
// CHECK-NEXT: + int threads = 256;
// CHECK-NEXT: int blocks = (n + threads - 1) / threads;
__global__ void a_private(float *x, int n) { EACH(x, n); }
void runPrivate(int n, int m) {
  int threads = 32;
  int blocks = (n + threads - 1) / threads;
  for (int turn = 0; turn < 2; ++turn)
    a_private<<<blocks, threads>>>(buffer<float>(n), n);
}

// Each keeps its author's way of rounding up, and leaves the variables to the other.
// CHECK-LABEL: kernel b_shared
// CHECK: + b_shared<<<(n - 1) / 256 + 1, 256>>>
// CHECK-LABEL: kernel c_shared
// CHECK: + c_shared<<<(n - 1) / 256 + 1, 256>>>
// CHECK: + c_shared<<<CEIL_DIV(m, 256), 256>>>
__global__ void b_shared(float *x, int n) { EACH(x, n); }
__global__ void c_shared(float *x, int n) { EACH(x, n); }
void runShared(int n, int m) {
  const dim3 grid((n - 1) / SIZE + 1), block(SIZE);
  b_shared<<<grid, block>>>(buffer<float>(n), n);
  c_shared<<<grid, block>>>(buffer<float>(n), n);
  c_shared<<<CEIL_DIV(m, SIZE), SIZE>>>(buffer<float>(m), m);
}

// The argument is not what the grid was sized for.
// CHECK-LABEL: kernel d_changed
// CHECK: + d_changed<<<(blocks + 7) / 8, 256>>>(buffer<float>(n), n, blocks * 32);
__global__ void d_changed(float *x, int n) { EACH(x, n); }
void runChanged(int n, int m) {
  const int blocks = (n + 31) / 32;
  n += 100;
  d_changed<<<blocks, 32>>>(buffer<float>(n), n);
}

// CHECK-LABEL: kernel e_counted
// CHECK: +__global__ void e_counted(float *x, int threadCount);
// CHECK: + if (n > 0) {
// CHECK-NEXT: + const unsigned e_counted_blocks = ++m;
// CHECK-NEXT: + e_counted<<<(e_counted_blocks + 7) / 8, 256>>>(x, e_counted_blocks * 32);
__global__ void e_counted(float *x);
__global__ void e_counted(float *x) { x[blockIdx.x * blockDim.x + threadIdx.x] += 1; }
void runCounted(int n, int m) {
  float *x = buffer<float>(32 * (m + 1));
  if (n > 0)
    e_counted<<<++m, 32>>>(x);
}

// CHECK-LABEL: kernel f_template<float>
// CHECK: + auto launch = [&] { f_template<<<(n + 255) / 256, 256>>>(x, n); };
template <class T> __global__ void f_template(T *x, int n) { EACH(x, n); }
template <class T> void launchAny(T *x, int n) {
  auto launch = [&] { f_template<<<(n + 31) / 32, 32>>>(x, n); };
  launch();
}
void runTemplate(int n, int m) {
  launchAny(buffer<float>(n), n);
  launchAny(buffer<int>(m), m);
}

// CHECK-LABEL: kernel g_in_macro
// CHECK: + LAUNCH(g_in_macro, (n + 255) / 256, 256, buffer<float>(n), n);
#define LAUNCH(kernel, grid, block, ...) kernel<<<grid, block>>>(__VA_ARGS__)
__global__ void g_in_macro(float *x, int n) { EACH(x, n); }
void runInMacro(int n, int m) {
  LAUNCH(g_in_macro, (n + 31) / 32, 32, buffer<float>(n), n);
}

#ifdef UNSEEN
// UNSEEN-LABEL: kernel h_used_twice
// UNSEEN-NEXT: refusal {{.*}} a macro uses 32 for more than the launch
#define LAUNCH_WITH_SIZE(kernel, block, x) kernel<<<1, block>>>(x, block)
__global__ void h_used_twice(float *x, int n) {
  for (int i = threadIdx.x; i < n; i += blockDim.x)
    x[i] = 1;
}
void usedTwice(float *x) { LAUNCH_WITH_SIZE(h_used_twice, 32, x); }

// UNSEEN-LABEL: kernel i_by_address
// UNSEEN-NEXT: refusal
__global__ void i_by_address(float *x, int n) { EACH(x, n); }
void byAddress(float *x, void **arguments) {
  i_by_address<<<1, 32>>>(x, 32);
  cudaLaunchKernel((const void *)i_by_address, 1, 32, arguments, 0, 0);
}
#endif
