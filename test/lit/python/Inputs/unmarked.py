import math

import cupy as cp

code = r"""
float half_of(float v) { return v * 0.51 + v / 3.1; }
template <typename T> __global__ void halve(T *x, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n)
    x[i] = half_of(x[i]);
}
"""
kernel = cp.RawModule(code=code, name_expressions=("halve<float>",)).get_function("halve<float>")
n = 8000
block = (256,)
kernel((math.ceil(n / block[0]),), block, (None, cp.int32(n)))
