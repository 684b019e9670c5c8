#include "../kernels/damp.cuh"
