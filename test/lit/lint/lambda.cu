// What a lambda captures goes by the names that the user gave it.
// RUN: gpuopt lint %s --all | FileCheck %s
// RUN: gpuopt estimate %s --gpu h200 --arg density.pitch=512 | grep "with density.pitch=512"

template <class Body> __global__ void forEach(Body body) {
  body(blockIdx.x * blockDim.x + threadIdx.x);
}

struct Field {
  float *values;
  int pitch;
};

void leftEdge(Field density, float *edge) {
  // CHECK: lambda.cu:[[@LINE+1]]:{{.*}} sectors of density.values {{.*}} density.pitch floats apart
  forEach<<<64, 256>>>([=] __device__(int i) { edge[i] = density.values[i * density.pitch]; });
}
