// Kernels that are hard to capture: they use textures or surfaces, run inside graphs, or need all
// their blocks on the card at once.
#include <cooperative_groups.h>
#include <nvtx3/nvToolsExt.h>

#include <array>
#include <cstdio>
#include <numeric>
#include <vector>

constexpr int Side = 512;
constexpr int Count = Side * Side;

__global__ void fromArray(cudaTextureObject_t Image, float *Out) {
  Out[blockIdx.x * Side + threadIdx.x] = tex2D<float>(Image, threadIdx.x + 0.25F, blockIdx.x);
}

__global__ void fromLinear(cudaTextureObject_t Values, float *Out) {
  const int I = blockIdx.x * Side + threadIdx.x;
  Out[I] += tex1Dfetch<float>(Values, Count - 1 - I);
}

__global__ void fromStoredHandle(const cudaTextureObject_t *Mipmap, float *Out) {
  Out[blockIdx.x * Side + threadIdx.x] +=
      tex2DLod<float>(*Mipmap, threadIdx.x / 512.0F, blockIdx.x / 512.0F, 1);
}

// The double is a fault, so that a fix's output has to be read back from the array.
__global__ void toSurface(cudaSurfaceObject_t Image, const float *In) {
  surf2Dwrite<float>(In[blockIdx.x * Side + threadIdx.x] * 0.1 + 0.7, Image, threadIdx.x * 4,
                     blockIdx.x);
}

__global__ void firstNode(int *Indices) {
  const int I = blockIdx.x * Side + threadIdx.x;
  Indices[I] = Count - 1 - I;
}

// Before the graph has run, its indices are far out of bounds.
__global__ void secondNode(const int *Indices, const float *In, float *Out) {
  const int I = blockIdx.x * Side + threadIdx.x;
  Out[I] += In[Indices[I]];
}

__global__ void inGraphMemory(float *Scratch, float *Out) {
  const int I = blockIdx.x * Side + threadIdx.x;
  Scratch[I] = 2;
  Out[I] += 1;
}

__global__ void fillsTheCard(float *Scratch, float *Out) {
  const int First = blockIdx.x * blockDim.x + threadIdx.x;
  const int Threads = gridDim.x * blockDim.x;
  for (int I = First; I < Count; I += Threads)
    Scratch[I] = Out[I];
  cooperative_groups::this_grid().sync();
  for (int I = First; I < Count; I += Threads)
    Out[I] += Scratch[Count - 1 - I];
}

template <class T> static T *onDevice(const std::vector<T> &Values) {
  T *Memory = nullptr;
  cudaMalloc(&Memory, Values.size() * sizeof(T));
  cudaMemcpy(Memory, Values.data(), Values.size() * sizeof(T), cudaMemcpyHostToDevice);
  return Memory;
}

static cudaTextureObject_t textureOf(const cudaResourceDesc &Source, const cudaTextureDesc &How) {
  cudaTextureObject_t Texture = 0;
  cudaCreateTextureObject(&Texture, &Source, &How, nullptr);
  return Texture;
}

static void fill(cudaArray_t Array, const float *From, int Width) {
  cudaMemcpy2DToArray(Array, 0, 0, From, Width * 4, Width * 4, Width, cudaMemcpyDeviceToDevice);
}

static void useTextures(float *In, float *Out) {
  const cudaChannelFormatDesc Floats = cudaCreateChannelDesc<float>();
  cudaResourceDesc Linear{cudaResourceTypeLinear};
  Linear.res.linear = {In, Floats, Count * sizeof(float)};
  textureOf(Linear, {}); // So that no handle in use is the first.
  cudaResourceDesc Array{cudaResourceTypeArray};
  cudaMallocArray(&Array.res.array.array, &Floats, Side, Side, cudaArraySurfaceLoadStore);
  fill(Array.res.array.array, In, Side);
  cudaSurfaceObject_t Surface = 0;
  cudaCreateSurfaceObject(&Surface, &Array);
  toSurface<<<Side, Side>>>(Surface, In);
  fromArray<<<Side, Side>>>(textureOf(Array, {.filterMode = cudaFilterModeLinear}), Out);
  fromLinear<<<Side, Side>>>(textureOf(Linear, {}), Out);

  cudaResourceDesc Mipmap{cudaResourceTypeMipmappedArray};
  cudaMallocMipmappedArray(&Mipmap.res.mipmap.mipmap, &Floats, {Side, Side, 0}, 2);
  for (const int Number : {0, 1}) {
    cudaArray_t Level = nullptr;
    cudaGetMipmappedArrayLevel(&Level, Mipmap.res.mipmap.mipmap, Number);
    fill(Level, In, Side >> Number);
  }
  const cudaTextureDesc How{.normalizedCoords = 1, .maxMipmapLevelClamp = 1};
  fromStoredHandle<<<Side, Side>>>(onDevice(std::vector{textureOf(Mipmap, How)}), Out);
}

static void useGraph(const float *In, float *Out) {
  int *Indices = onDevice(std::vector<int>(Count, 1 << 30));
  cudaStream_t Stream = nullptr;
  cudaStreamCreate(&Stream);
  cudaStreamBeginCapture(Stream, cudaStreamCaptureModeGlobal);
  firstNode<<<Side, Side, 0, Stream>>>(Indices);
  secondNode<<<Side, Side, 0, Stream>>>(Indices, In, Out);
  float *Scratch = nullptr;
  cudaMallocAsync(&Scratch, Count * sizeof(float), Stream);
  inGraphMemory<<<Side, Side, 0, Stream>>>(Scratch, Out);
  cudaFreeAsync(Scratch, Stream);
  cudaGraph_t Graph = nullptr;
  cudaGraphExec_t Executable = nullptr;
  cudaStreamEndCapture(Stream, &Graph);
  cudaGraphInstantiate(&Executable, Graph);
  cudaGraphDestroy(Graph);
  for (int Round = 0; Round < 5; ++Round)
    cudaGraphLaunch(Executable, Stream);
}

static void cooperate(float *Scratch, float *Out) {
  int Multiprocessors = 0;
  int Resident = 0;
  cudaDeviceGetAttribute(&Multiprocessors, cudaDevAttrMultiProcessorCount, 0);
  cudaOccupancyMaxActiveBlocksPerMultiprocessor(&Resident, fillsTheCard, Side, 0);
  std::array<void *, 2> Arguments{&Scratch, &Out};
  nvtxRangePushA("together");
  cudaLaunchCooperativeKernel(fillsTheCard, Multiprocessors * Resident, Side, Arguments.data());
  nvtxRangePop();
}

int main() {
  std::vector<float> Host(Count);
  std::iota(Host.begin(), Host.end(), 0);
  float *In = onDevice(Host);
  float *Out = onDevice(Host);
  useTextures(In, Out);
  useGraph(In, Out);
  cooperate(onDevice(Host), Out);
  cudaMemcpy(Host.data(), Out, Count * sizeof(float), cudaMemcpyDeviceToHost);
  std::printf("%s %.1f\n", cudaGetErrorName(cudaGetLastError()),
              std::accumulate(Host.begin(), Host.end(), 0.0));
}
