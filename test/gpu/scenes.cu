// Programs that a replay or its checks could get wrong. `scenes NAME` plays one.
#include <unistd.h>

#include <algorithm>
#include <cfloat>
#include <csignal>
#include <string>
#include <vector>

constexpr int Count = 1 << 21;

static float *field(int Floats = Count) {
  std::vector<float> Host(Floats);
  for (int I = 0; I < Floats; ++I)
    Host[I] = 0.5F + static_cast<float>(I * 2654435761U >> 22) / 1024;
  float *Device = nullptr;
  cudaMalloc(&Device, Floats * sizeof(float));
  cudaMemcpy(Device, Host.data(), Floats * sizeof(float), cudaMemcpyHostToDevice);
  return Device;
}

// The cheap sine is useless for such arguments, and a few huge results would hide that.
__global__ void marked(const float *In, float *Out, float Mark) {
  const int I = blockIdx.x * blockDim.x + threadIdx.x;
  float Sum = 0;
  for (int Harmonic = 1; Harmonic <= 8; ++Harmonic)
    Sum += sinf(In[I] * 3e7F * Harmonic);
  Out[I] = I % 1000 == 0 ? Mark : Sum;
}

__global__ void rowSums(const float *In, float *Out, int Size) {
  __shared__ float Part[64];
  float Sum = 0;
  for (int Column = threadIdx.x; Column < Size; Column += 64)
    Sum += In[blockIdx.x * Size + Column];
  Part[threadIdx.x] = Sum;
  __syncthreads();
  if (threadIdx.x < 32)
    Part[threadIdx.x] += Part[threadIdx.x + 32];
  __syncwarp();
  if (threadIdx.x == 0)
    for (int Lane = 0; Lane < 32; ++Lane)
      Out[blockIdx.x] += Part[Lane];
}

__global__ void twice(const float *In, float *Out, int Size) {
  const int I = blockIdx.x * blockDim.x + threadIdx.x;
  if (I < Size)
    Out[I] = 2 * In[I];
}

__global__ void damp(const float *In, float *Out) {
  const int I = blockIdx.x * blockDim.x + threadIdx.x;
  float Value = In[I];
  for (int Turn = 0; Turn < 4; ++Turn)
    Value = Value * 0.99 + 0.01;
  Out[I] = Value;
}

// It does nothing unless the heap is larger than it is by default.
__global__ void onTheHeap(const float *In, float *Out) {
  auto *Copy = static_cast<volatile float *>(malloc(16 << 20));
  if (!Copy)
    return;
  for (int I = 0; I < 4096; ++I)
    Copy[I] = In[I];
  *Out = Copy[4095];
  free(const_cast<float *>(Copy));
}

__global__ void countOnce(int *Counts) { ++Counts[blockIdx.x * blockDim.x + threadIdx.x]; }

// It gives up after about 50 ms.
__global__ void waiter(const volatile int *Flag, float *Seen) {
  for (const long long Start = clock64(); !*Flag && clock64() - Start < 100'000'000;) {
  }
  *Seen = *Flag;
}

static __global__ void namesake(float *Data) { Data[blockIdx.x * 256 + threadIdx.x] += 1; }
void launchOtherNamesake(float *Data);

static void raiseFlagSoon(float *Seen) {
  int *Flag = nullptr;
  cudaHostAlloc(&Flag, sizeof(int), cudaHostAllocMapped);
  *Flag = 0;
  waiter<<<1, 1>>>(Flag, Seen);
  usleep(1000);
  *static_cast<volatile int *>(Flag) = 1;
}

/// Returns whether each element was counted once.
static bool countsOnceInManagedMemory() {
  int *Counts = nullptr;
  cudaMallocManaged(&Counts, Count * sizeof(int));
  std::fill_n(Counts, Count, 7);
  countOnce<<<Count / 256, 256>>>(Counts);
  cudaDeviceSynchronize();
  return std::count(Counts, Counts + Count, 8) == Count;
}

static void cycleThroughMoreThanTheCache() {
  std::vector<float *> Buffers;
  for (int I = 0; I < 48; ++I)
    Buffers.push_back(field());
  for (int Turn = 0; Turn < 240; ++Turn)
    damp<<<Count / 256, 256>>>(Buffers[2 * Turn % 48], Buffers[2 * Turn % 48 + 1]);
}

int main(int, char **Words) {
  const std::string Scene = Words[1];
  if (Scene == "heap")
    cudaDeviceSetLimit(cudaLimitMallocHeapSize, 128 << 20);
  float *In = field(), *Out = field();
  for (int Turn = 0; Turn < 5; ++Turn) {
    if (Scene == "marks")
      marked<<<Count / 256, 256>>>(In, Out, FLT_MAX);
    if (Scene == "heap")
      onTheHeap<<<1, 1>>>(In, Out);
    if (Scene == "namesakes") {
      namesake<<<64, 256>>>(Out);
      launchOtherNamesake(Out);
    }
    if (Scene == "signal" || Scene == "exit")
      twice<<<Count / 256, 256>>>(In, Out, Count);
  }
  if (Scene == "sizes")
    for (const int Size : {100, 1024}) {
      const int Most = Size * Size - 100;
      rowSums<<<Size, 64>>>(field(Size * Size), field(Size), Size);
      twice<<<(Most + 255) / 256, 256>>>(field(Most), field(Most), Most);
    }
  if (Scene == "managed" && !countsOnceInManagedMemory())
    return 9;
  if (Scene == "cold")
    cycleThroughMoreThanTheCache();
  if (Scene == "waits")
    raiseFlagSoon(Out);
  const cudaError_t Status = cudaDeviceSynchronize();
  if (Scene == "signal")
    std::raise(SIGTERM);
  if (Scene == "exit")
    _exit(0);
  return Status;
}
