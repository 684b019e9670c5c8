"""A Numba kernel that reads down columns. Try: gpuopt run -- python numba_strided.py"""
# mypy: disable-error-code="import, no-untyped-def, misc"
import numpy as np
from numba import cuda


@cuda.jit
def scale_columns(x, out):
    row, col = cuda.grid(2)
    if row < x.shape[0] and col < x.shape[1]:
        value = x[row, col]
        out[col, row] = value + value


values = np.random.default_rng(0).random((4096, 4096), np.float32)
x = cuda.to_device(values)
out = cuda.device_array_like(x)
for _ in range(20):
    scale_columns[(16, 4096), (256, 1)](x, out)
print("equal:", np.array_equal(out.copy_to_host(), 2 * values.T))
