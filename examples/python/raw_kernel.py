"""A CuPy RawKernel whose warps walk down columns. Try: gpuopt tune -- python raw_kernel.py"""
# mypy: disable-error-code="import"
import cupy as cp

blend = cp.RawKernel(r'''
extern "C" __global__ void blend(const float *a, const float *b, float *out, int rows, int cols) {
  int row = blockIdx.x * blockDim.x + threadIdx.x;
  int col = blockIdx.y * blockDim.y + threadIdx.y;
  if (row < rows && col < cols)
    out[row * cols + col] = 0.25f * a[row * cols + col] + 0.75f * b[row * cols + col];
}
''', "blend")

rows, cols = 3000, 5000
a = cp.linspace(0, 1, rows * cols, dtype=cp.float32)
b = cp.cos(a)
out = cp.empty_like(a)
for _ in range(50):
    blend(((rows + 31) // 32, (cols + 7) // 8), (32, 8),
          (a, b, out, cp.int32(rows), cp.int32(cols)))
print("largest error:", float(abs(out - (0.25 * a + 0.75 * b)).max()))
