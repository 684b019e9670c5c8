// RUN: rm -rf %t && mkdir -p %t/build && cd %t && cp %s app.cu

// The flags come from the database.
// RUN: echo '[{"directory": "%t", "file": "app.cu", "command": "nvcc -c app.cu"}]' > build/compile_commands.json
// RUN: gpuopt estimate app.cu -p build --gpu h200 -k fill | grep "by nvcc's floating-point rules"
// RUN: not gpuopt estimate %s -p build --gpu h200 2>&1 | grep 'no CUDA command of the database in build compiles'

// The launch comes from a run, and options override it.
// RUN: made-up-run run app.cu fill
// RUN: sed -i 's/fill<<<64, 128>>>(out, 8000/fill<<<n, n>>>(out, n/' app.cu
// RUN: gpuopt estimate app.cu --from run --arg value=3 --gpu h200 -k fill --format json | FileCheck %s
// CHECK: modelled for a launch of the recorded run, with n=8000, value=3
// RUN: gpuopt clean run
// RUN: not gpuopt estimate app.cu --from run --gpu h200 -k fill 2>&1 | grep 'kept no capsule.*give --arg n=NUMBER$'
// RUN: not gpuopt estimate app.cu --from build --gpu h200 2>&1 | grep 'build holds no recorded run'

// Of a large struct, only what steers the kernel is asked for.
// RUN: not gpuopt estimate app.cu --gpu h200 -k large 2>&1 | grep 'Give --arg all.count=NUMBER$'

__global__ void fill(int *out, int n, int value) {
  if (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n)
    out[i] = value;
}

struct Settings {
  float table[100];
  int unused, count, value;
};
__global__ void large(int *out, Settings all) {
  if (threadIdx.x < all.count)
    out[threadIdx.x] = all.value;
}

void launch(int *out, int n, Settings all) {
  fill<<<64, 128>>>(out, 8000, 7);
  large<<<64, 128>>>(out, all);
}
