from torch.utils.cpp_extension import load_inline

load_inline("damp", """
#define GREETING "hello\\n"
template <typename T> __global__ void damp(T *x, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n)
    x[i] = x[i] * 0.1 + sqrt(x[i] + 2.0);
}

void damp_all(torch::Tensor x) {
  int n = x.size(0);
  damp<float><<<(n + 255) / 256, 256>>>(x.data_ptr<float>(), n);
}""")
