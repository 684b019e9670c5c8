// The plugin changes no machine code, and fails no build.
// RUN: rm -rf %t && mkdir %t && cd %t
// RUN: for level in 0 2 3; do \
// RUN:   %clang -O$level -w --cuda-device-only -c %s -o plain.cubin && \
// RUN:   %clang -O$level -w --cuda-device-only -c %s -o with.cubin %plugin && \
// RUN:   llvm-readelf -x .text.kernel plain.cubin >plain && llvm-readelf -x .text.kernel with.cubin >with && \
// RUN:   grep -q 0x00000100 plain && diff plain with || exit 1; done

// One warning for two architectures and the host, and -Werror does not make it an error.
// RUN: %clang -O3 -Werror --cuda-gpu-arch=sm_80 %plugin -c %s -o a.o 2>&1 | FileCheck %s --implicit-check-not=warning:
// RUN: %clang -O3 -g -ffile-prefix-map=%S=/elsewhere -fgpu-rdc %plugin -c %s -o a.o 2>&1 | FileCheck %s
// RUN: %clang -O3 -w %plugin -c %s -o a.o 2>&1 | count 0

// RUN: %clang %plugin --cuda-device-only -S %s -o a.s 2>&1 | FileCheck %s --check-prefix=SLOW
// SLOW: note: gpuopt: these kernels are not optimised

// RUN: %clang -O3 -save-temps %plugin -c %s -o a.o 2>&1 | FileCheck %s --check-prefix=TEMPS
// TEMPS: note: gpuopt leaves this file out

// A plugin without its helper, as after a broken install.
// RUN: cp $(which gpuopt-compile | xargs dirname)/gpuopt alone
// RUN: %clang -O3 -fplugin=./alone -c %s -o a.o 2>&1 | FileCheck %s --check-prefix=ALONE
// ALONE: note: gpuopt leaves this file out: cannot start {{.*}}gpuopt-compile

// RUN: echo 'int main() {}' | %clang -w %plugin -x c++ - -o host 2>&1 | count 0
// RUN: eval "$(gpuopt env)" && %clang -O3 -fplugin=gpuopt -fsyntax-only %s

__device__ int factorial(int n) { return n < 2 ? 1 : n * factorial(n - 1) + factorial(n - 2); }
__device__ float twice(float x) { return 2 * x; }
__device__ float (*chosen)(float) = twice;

extern "C" __global__ void kernel(float *x, int n) {
  // CHECK: harmless.cu:[[@LINE+2]]:{{[0-9]+}}: warning: 0.1 is a double
  for (int k = 0; k < n; ++k)
    x[k] = x[k] * 0.1 + sinf(x[n]);
  // CHECK-DAG: note: gpuopt: line [[@LINE+1]] has an indirect call
  x[0] = chosen(x[0]);
  // CHECK-DAG: note: gpuopt: line {{[0-9]+}} has a call to factorial, which cannot be inlined
  x[1] = factorial(n);
  // CHECK-DAG: note: gpuopt: line [[@LINE+1]] has inline assembly
  asm volatile("st.global.f32 [%0], %1; membar.gl;" ::"l"(x), "f"(1.0f));
}
