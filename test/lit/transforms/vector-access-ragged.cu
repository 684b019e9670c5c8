// Rows of an odd length start in the middle of a pack.
//
// RUN: try-transform -t vector-access -p items=4 --run --observe 4000x1001 \
// RUN:   --sizes 5x301,3x1,4x6,2x256 %s | grep -v '^ //' | FileCheck %s

__device__ const float &larger(const float &a, const float &b) { return a < b ? b : a; }

// CHECK-LABEL: kernel a_rows
// CHECK: offer vector-access items=4 form=strided-loop: exact
// CHECK: run: passed
// CHECK: + const int i = rest < lead ? rest : rest + packs * packSize;
__global__ void a_rows(const float *__restrict__ in, short *__restrict__ out, int m) {
  static constexpr float Lowest = -20;
  for (int i = threadIdx.x; i < m; i += blockDim.x) {
    const float scaled = in[blockIdx.x * m + i] * 100;
    out[blockIdx.x * m + i] = larger(scaled, Lowest);
  }
}

// The two arrays are never aligned at the same element, so the old loop takes all.
// CHECK-LABEL: kernel b_out_of_step
// CHECK: run: passed
__global__ void b_out_of_step(const float *__restrict__ in, float *__restrict__ out, int m) {
  in += blockIdx.x * m + 1;
  out += blockIdx.x * m;
  for (int i = threadIdx.x; i < m; i += blockDim.x)
    out[i] = in[i] + i;
}

void runAll(int n, int m) {
  a_rows<<<n, 32>>>(buffer<float>(n * m), zeros<short>(n * m), m);
  b_out_of_step<<<n, 32>>>(buffer<float>(n * m + 1), zeros<float>(n * m), m);
}
