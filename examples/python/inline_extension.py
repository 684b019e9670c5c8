"""A PyTorch extension with a thread for each row. Try: gpuopt tune -- python inline_extension.py"""
# mypy: disable-error-code="import"
import torch
from torch.utils.cpp_extension import load_inline

SOURCE = """
template <typename T>
__global__ void row_norms_kernel(const T *x, T *norms, int rows, int cols) {
  int row = blockIdx.x * blockDim.x + threadIdx.x;
  if (row < rows) {
    T sum = 0;
    for (int col = 0; col < cols; ++col)
      sum += x[row * cols + col] * x[row * cols + col];
    norms[row] = sqrt(sum);
  }
}

torch::Tensor row_norms(torch::Tensor x) {
  TORCH_CHECK(x.is_cuda() && x.is_contiguous() && x.dim() == 2, "expected a CUDA matrix");
  int rows = x.size(0), cols = x.size(1);
  auto norms = torch::empty({rows}, x.options());
  AT_DISPATCH_FLOATING_TYPES(x.scalar_type(), "row_norms", [&] {
    row_norms_kernel<scalar_t><<<(rows + 255) / 256, 256>>>(
        x.data_ptr<scalar_t>(), norms.data_ptr<scalar_t>(), rows, cols);
  });
  return norms;
}
"""

extension = load_inline("row_norms", "torch::Tensor row_norms(torch::Tensor x);", SOURCE,
                        functions=["row_norms"])
torch.manual_seed(0)
x = torch.rand(8192, 4096, device="cuda")
for _ in range(50):
    norms = extension.row_norms(x)
print("largest error:", float((norms - x.norm(dim=1)).abs().max()))
