#include "../common/all.cuh"

void step(const float *in, float *out) { damp<<<4096, 256>>>(in, out); }
