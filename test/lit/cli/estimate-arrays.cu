// Strides in an array among the arguments are asked for, and not taken as zeros.
// RUN: not gpuopt estimate %s --gpu h200 2>&1 | grep 'Give --arg view.strides=INTEGER,INTEGER,...$'
// RUN: gpuopt estimate %s --gpu h200 --arg view.strides=4096,1 | FileCheck %s --check-prefix=ROWS
// RUN: gpuopt estimate %s --gpu h200 --arg view.strides=1,4096 | not grep uncoalesced-access
// RUN: not gpuopt estimate %s --gpu h200 --arg view.strides=1,2,3 2>&1 | grep '8 bytes, which 3 integers'
// RUN: not gpuopt estimate %s --gpu h200 --arg view.strides=1,2 --arg value=1,2 2>&1 | grep 'value is no array'
// RUN: not gpuopt estimate %s --gpu h200 --arg view.strides=1, 2>&1 | grep 'takes a name and a number'

// ROWS: each warp writes 32 sectors {{.*}} [uncoalesced-access]

struct View {
  float *data;
  int strides[2];
};

__global__ void fill(View view, float value) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x;
  const int y = blockIdx.y * blockDim.y + threadIdx.y;
  view.data[x * view.strides[0] + y * view.strides[1]] = value;
}

void launch(View view) { fill<<<dim3(128, 512), dim3(32, 8)>>>(view, 1); }
