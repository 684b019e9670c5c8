// A program with a kernel for each verdict. The reports beside it quote it, so record them again
// after any change.
#include <cstdio>

constexpr int Side = 2048;

namespace imaging::filters {

template <int Taps> struct BoxWeights {
  static constexpr float Each = 1.0F / Taps;
};
template <class Weights, int Reach> struct SeparableWindow {
  static constexpr float Weight = Weights::Each;
  static constexpr int Last = Reach;
};
struct SkipTheBorderOfTheImage {};
struct RowMajorWithoutPadding {};

template <class Border, class Window, class Layout>
__global__ void smooth(const float *In, float *Out, int N) {
  const int Row = blockIdx.x * blockDim.x + threadIdx.x;
  const int Column = blockIdx.y * blockDim.y + threadIdx.y;
  if (Row >= N || Column + Window::Last >= N)
    return;
  float Sum = 0;
  for (int Tap = 0; Tap <= Window::Last; ++Tap)
    Sum += In[Row * N + Column + Tap];
  Out[Row * N + Column] = Sum * Window::Weight;
}

template <int Taps> void smoothWithUpTo(const float *In, float *Out) {
  smooth<SkipTheBorderOfTheImage, SeparableWindow<BoxWeights<Taps>, Taps - 1>,
         RowMajorWithoutPadding><<<dim3(Side / 32, Side / 8), dim3(32, 8)>>>(In, Out, Side);
  if constexpr (Taps > 1)
    smoothWithUpTo<Taps - 1>(In, Out);
}

} // namespace imaging::filters

// It needs its doubles: in float, the subtraction leaves few digits.
__global__ void growth(const float *Rate, float *Gain) {
  const int I = blockIdx.x * blockDim.x + threadIdx.x;
  float Sum = 0;
  for (int Year = 1; Year <= 64; ++Year)
    Sum += (1.0 + 0.0000001 * Rate[I] * Year) * (1.0 + 0.0000001 * Rate[I]) - 1.0;
  Gain[I] = Sum;
}

__global__ void copy(const float4 *__restrict__ In, float4 *__restrict__ Out) {
  const int I = blockIdx.x * blockDim.x + threadIdx.x;
  Out[I] = In[I];
}

void fillWithNoise(float *Values, int Count);

int main() {
  constexpr int Count = 4 * Side * Side;
  float *In = nullptr, *Out = nullptr;
  cudaMalloc(&In, Count * sizeof(float));
  cudaMalloc(&Out, Count * sizeof(float));
  fillWithNoise(In, Count);
  for (int Frame = 0; Frame < 8; ++Frame) {
    growth<<<Side * Side / 256, 256>>>(In, Out);
    imaging::filters::smoothWithUpTo<8>(In, Out);
    for (int Pass = 0; Pass < 8; ++Pass)
      copy<<<Count / 4 / 256, 256>>>(reinterpret_cast<float4 *>(In),
                                     reinterpret_cast<float4 *>(Out));
  }
  const cudaError_t Status = cudaDeviceSynchronize();
  std::puts(cudaGetErrorString(Status));
  return Status == cudaSuccess ? 0 : 1;
}
