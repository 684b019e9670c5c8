// scenes.cu has another kernel of this name.
static __global__ void namesake(float *Data) { Data[blockIdx.x * 256 + threadIdx.x] *= 3; }

void launchOtherNamesake(float *Data) { namesake<<<32, 256>>>(Data); }
