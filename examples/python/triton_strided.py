"""A Triton kernel that reads down columns. Try: gpuopt run -- python triton_strided.py"""
# mypy: disable-error-code="import, no-untyped-def, misc"
import torch
import triton
import triton.language as tl


@triton.jit
def scale_columns(x, out, rows, cols, BLOCK: tl.constexpr):
    col = tl.program_id(0)
    row = tl.program_id(1) * BLOCK + tl.arange(0, BLOCK)
    values = tl.load(x + row * cols + col, mask=row < rows)
    tl.store(out + col * rows + row, 2 * values, mask=row < rows)


x = torch.rand(4096, 4096, device="cuda")
out = torch.empty_like(x)
for _ in range(20):
    scale_columns[(4096, 4)](x, out, 4096, 4096, BLOCK=1024)
print("equal:", torch.equal(out, 2 * x.T))
