// RUN: try-rule %s little-work | FileCheck %s --implicit-check-not=finding

#define I (blockIdx.x * blockDim.x + threadIdx.x)

// CHECK: finding line [[@LINE+2]]: each thread ends after about {{[0-9]+}} instructions, and the launch fills the card 62 times
// CHECK-NEXT: leads to little-work
__global__ void oneValue(const short *in, short *out) { out[I] = 2 * in[I]; }

// Near misses.

__global__ void atTheRoof(const float4 *in, float4 *out) { out[I] = in[I]; }
__global__ void oneWave(const short *in, short *out) { out[I] = 2 * in[I]; }
__global__ void loops(float *x, int n) {
  float value = x[I];
  for (int k = 0; k < n; ++k)
    value = __sinf(value) + x[k];
  x[I] = value;
}

void launch(short *in, short *out, float4 *wide, float *x) {
  oneValue<<<65536, 256>>>(in, out);
  atTheRoof<<<65536, 256>>>(wide, wide);
  oneWave<<<1024, 256>>>(in, out);
  loops<<<65536, 32>>>(x, 100);
}
