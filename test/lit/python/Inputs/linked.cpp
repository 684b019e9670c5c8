#include <nvrtc.h>

const char *Source = R"(
#include "rate.h"
template <class T> __global__ void damp(T *x) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  x[i] = x[i] * 0.1 + sqrt(x[i] + RATE + MORE);
}
)";

int main() {
  const char *Header = "#define RATE 2.0\n", *Name = "rate.h", *Option = "-DMORE=1";
  nvrtcProgram Program;
  return nvrtcCreateProgram(&Program, Source, "damp.cu", 1, &Header, &Name) ||
         nvrtcAddNameExpression(Program, "damp<float>") || nvrtcCompileProgram(Program, 1, &Option);
}
