#include "toolchain/LeanSource.h"

#include <gmock/gmock.h>

namespace gpuopt {
namespace {

TEST(LeanSource, KeepsDeviceCodeInItsPlace) {
  const std::pair<std::string, bool> Lines[] = {
      {"#include <torch/extension.h>", false},
      {"#include <ATen/cuda/Atomic.cuh>", true},
      {"#define CHECK(x) \\\n  TORCH_CHECK(x.is_cuda(), \"}\")", true},
      {"namespace ops { namespace {", true},
      {"using half_t = at::Half;", true},
      {"using Tensor = at::Tensor;", false},
      {"constexpr int twice(int x) { return 2 * x + 1'0; }", true},
      {"struct Pair { int a, b; }; // torch::Tensor {", true},
      {"template <class T> __global__ void k(at::Half *x) { if (x) { x[0] = '}'; } }", true},
      {"void start(int n = {}) { k<int><<<1, n>>>(0); }", false},
      {"void again() { start(); }", false},
      {"} }", true},
      {"PYBIND11_MODULE(NAME, m) { m.def(\"{\", [] {}); }", false},
      {"extern \"C\" { __device__ int count; }", true}};
  std::string Text, Expected;
  for (const auto &[Line, Stays] : Lines) {
    Text += Line + "\n";
    Expected += (Stays ? Line : std::string(Line.size(), ' ')) + "\n";
  }
  EXPECT_EQ(withoutHostCode(Text), Expected);
}

} // namespace
} // namespace gpuopt
