// Kernels with one fault each, written as people write them, and kernels with known counts.
// It launches each once, and prints a checksum.
#include <cuda_fp16.h>
#include <mma.h>

#include <cstdio>
#include <vector>

constexpr int Side = 2048;
constexpr int Ragged = 2000;
constexpr int Count = Side * Side;

__constant__ float Weight;

struct Image {
  int Rows, Columns;
  float *Pixels;
};

__device__ float &pixel(const Image &Of, int Row, int Column) {
  return Of.Pixels[Row * Of.Columns + Column];
}

__device__ int threadNumber() { return blockIdx.x * blockDim.x + threadIdx.x; }

__global__ void swapAxes(Image In, Image Out) {
  const int Row = threadNumber(), Column = blockIdx.y * blockDim.y + threadIdx.y;
  if (Row < In.Rows && Column < In.Columns)
    pixel(Out, Row, Column) = Weight * pixel(In, Row, Column);
}

__global__ void swapQuotient(const float *In, float *Out, int Rows, int Columns) {
  const int I = threadNumber();
  if (I < Rows * Columns)
    Out[I % Rows * Columns + I / Rows] = In[I % Rows * Columns + I / Rows] + 1;
}

__global__ void dealChunks(const float *In, float *Out, int Chunk) {
  const int First = threadNumber() * Chunk;
  for (int I = First; I < First + Chunk; ++I)
    Out[I] = In[I] * I;
}

__global__ void warpPerRow(const float *In, float *Out, int Columns) {
  float Sum = 1;
  for (int K = 0; K < Columns; ++K)
    Sum += In[threadNumber() * Columns + K] * In[K];
  Out[threadNumber()] += Sum;
}

struct Body {
  float X, Y, Z, Mass, Charge, Radius;
};
__global__ void splitMembers(Body *Bodies) {
  Bodies[threadNumber()].Y += Bodies[threadNumber()].Mass;
}

__global__ void stageTile(const float *In, float *Out, int Size) {
  const int X = threadNumber(), Y = blockIdx.y * blockDim.y + threadIdx.y;
  if (X < Size && Y < Size)
    Out[X * Size + Y] = In[Y * Size + X];
}

__global__ void stageTileOfLoads(const float *In, float *Out) {
  const int X = threadNumber(), Y = blockIdx.y * blockDim.y + threadIdx.y;
  Out[Y * Side + X] = In[X * Side + Y];
}

template <class T> __global__ void padDynamic(const T *In, T *Out, int Pitch) {
  extern __shared__ T Tile[];
  const int At = blockIdx.x * 1024 + threadIdx.y * 32 + threadIdx.x;
  Tile[threadIdx.y * Pitch + threadIdx.x] = In[At];
  __syncthreads();
  Out[At] = Tile[threadIdx.x * Pitch + threadIdx.y];
}

__global__ void computeInFloat(const float *In, float *Out) {
  float X = In[threadNumber()];
  for (int K = 0; K < 20; ++K)
    X = (X > 0.9 ? 0.3 * X : X + 0.1) + exp(-0.7 * X);
  Out[threadNumber()] = X;
}

__global__ void keepInRegister(Image In, Image Out) {
  for (int K = 0; K < In.Rows; ++K)
    Out.Pixels[threadNumber()] += pixel(In, K, threadNumber());
}

// The second pointer is into the first one's data, so keeping the sum in a register is wrong.
__global__ void overlapping(float *Sums, const float *Terms, int Turns) {
  for (int K = 0; K < Turns; ++K)
    Sums[threadNumber() + 32] += Terms[threadNumber() + (K < 0 ? K : 0)];
}

__global__ void reduceAtomics(const float *In, float *Out, int Size) {
  for (int I = threadNumber(); I < Size; I += gridDim.x * blockDim.x)
    atomicAdd(Out, In[I] - 0.9F);
}

__global__ void privatiseAtomics(const float *In, unsigned *Bins, int Size) {
  for (int I = threadNumber(); I < Size; I += gridDim.x * blockDim.x)
    atomicAdd(&Bins[static_cast<int>(In[I] * 64)], 1);
}

__global__ void regroupThreads(const float *In, float *Out) {
  const int X = threadNumber(), Y = blockIdx.y * blockDim.y + threadIdx.y;
  float Value = In[Y * Side + X];
  if ((X + Y) % 2 == 0)
    for (int K = 0; K < 100; ++K)
      Value = Value * 0.9F + 0.1F;
  else
    for (int K = 0; K < 100; ++K)
      Value = Value * Value * 0.1F + 0.2F;
  Out[Y * Side + X] = Value;
}

__global__ void compactLanes(const float *In, float *Out) {
  __shared__ float Partial[256];
  Partial[threadIdx.x] = In[threadNumber()];
  for (unsigned Stride = 1; Stride < blockDim.x; Stride *= 2) {
    __syncthreads();
    if (threadIdx.x % (2 * Stride) == 0)
      Partial[threadIdx.x] += Partial[threadIdx.x + Stride];
  }
  if (threadIdx.x == 0)
    Out[blockIdx.x] = Partial[0];
}

__global__ void indexedArray(const float *In, float *Out) {
  float Bins[8] = {};
  for (int K = 0; K < 32; ++K) {
    const float Value = In[K * 65536 + threadNumber()];
    Bins[static_cast<int>(Value * 8) % 8] += Value;
  }
  Out[threadNumber()] = Bins[threadIdx.x % 8];
}

__global__ void rolledArray(const float *In, float *Out, int Length) {
  float Window[32];
  for (int K = 0; K < Length; ++K)
    Window[K] = In[K * 65536 + threadNumber()];
  float Sum = 0;
  for (int K = 0; K < Length; ++K)
    Sum += Window[K] * Window[Length - 1 - K];
  Out[threadNumber()] = Sum;
}

__global__ void fewBlocks(const float *In, float *Out, int Size) {
  for (int I = threadNumber(); I < Size; I += gridDim.x * blockDim.x)
    Out[I] = In[I] + 1;
}

__global__ void shrinkShared(const float *In, float *Out) {
  extern __shared__ float Tile[];
  Tile[threadIdx.x] = In[threadNumber()];
  __syncthreads();
  Out[threadNumber()] = Tile[blockDim.x - 1 - threadIdx.x];
}

__global__ void fastMath(const float *In, float *Out) {
  const float X = In[threadNumber()];
  float Sum = 0;
  for (int K = 1; K < 20; ++K)
    Sum += expf(-X * K) + sinf(X) / (X + K);
  Out[threadNumber()] = Sum;
}

__global__ void coarsenThreads(const unsigned char *In, unsigned char *Out, int Size) {
  const int I = threadNumber();
  if (I < Size)
    Out[I] = In[I] > 100 ? In[I] / 2 : 7;
}

__global__ void specialiseDivisor(const float *In, float *Out, int Size) {
  float Sum = 0;
  for (int K = 0; K < 64; ++K)
    Sum += In[(threadNumber() + K * 33) % Size];
  Out[threadNumber()] = Sum;
}

__global__ void idleLoop(const float *In, float *Out, int First, int Last) {
  float Sum = 0;
  for (int I = 0; I < Last; I += blockDim.x)
    if (const int Column = First + I + threadIdx.x; Column < Last)
      Sum += In[Column];
  Out[threadNumber()] = Sum;
}

__global__ void toldItsItems(const float *In, float *Out, int Points, int Items) {
  const int Item = blockIdx.x * Items + threadIdx.x / Points;
  Out[Item * Points + threadIdx.x % Points] = In[Item];
}

__global__ void countHalf2(const __half2 *In, __half2 *Out) {
  const __half2 X = In[threadNumber()];
  Out[threadNumber()] = __hfma2(X, X, X);
}

__global__ void countTensor(const __half *In, float *Out) {
  using namespace nvcuda::wmma;
  fragment<matrix_a, 16, 16, 16, __half, row_major> A;
  fragment<matrix_b, 16, 16, 16, __half, col_major> B;
  fragment<accumulator, 16, 16, 16, float> C;
  fill_fragment(C, 0.0F);
  load_matrix_sync(A, In + blockIdx.x * 256, 16);
  load_matrix_sync(B, In + blockIdx.x * 256, 16);
  mma_sync(C, A, B, C);
  store_matrix_sync(Out + blockIdx.x * 256, C, 16, mem_row_major);
}

// Block b does b % 100 multiply-adds in each thread, so a sample of the blocks is not exact.
__global__ void countUneven(float *Out) {
  float X = Out[threadIdx.x];
  for (unsigned K = 0; K < blockIdx.x % 100; ++K)
    X = X * X + 0.1F;
  if (X < 0)
    Out[threadIdx.x] = X;
}

int main() {
  std::vector<float> Host(Count);
  for (int I = 0; I < Count; ++I)
    Host[I] = 0.5F + static_cast<float>(I * 2654435761U >> 22) / 1024;
  float *In = nullptr, *Out = nullptr, *Total = nullptr;
  const float Two = 2;
  cudaMalloc(&In, Count * sizeof(float));
  cudaMalloc(&Out, Count * sizeof(float));
  cudaMemcpy(In, Host.data(), Count * sizeof(float), cudaMemcpyHostToDevice);
  cudaMemset(Out, 0, Count * sizeof(float));
  cudaMalloc(&Total, sizeof(float));
  cudaMemset(Total, 0, sizeof(float));
  cudaMemcpyToSymbol(Weight, &Two, sizeof Two);

  countUneven<<<100000, 32>>>(Out);
  privatiseAtomics<<<528, 256>>>(In, reinterpret_cast<unsigned *>(Out), Count);
  // Float atomics differ from run to run, so they are kept out of the checksum.
  reduceAtomics<<<528, 256>>>(In, Total, Count / 16 - 5);
  swapAxes<<<dim3(63, 125), dim3(32, 8)>>>(Image{Ragged, 1000, In}, Image{Ragged, 1000, Out});
  swapQuotient<<<Count / 512, 256>>>(In, Out, Ragged, 1000);
  dealChunks<<<Count / 16 / 256, 256>>>(In, Out, 16);
  warpPerRow<<<Side / 128, 128>>>(In, Out, Side);
  splitMembers<<<Count / 8 / 256, 256>>>(reinterpret_cast<Body *>(In));
  stageTile<<<dim3(63, 250), dim3(32, 8)>>>(In, Out, Ragged);
  stageTileOfLoads<<<dim3(Side / 16, Side / 16), dim3(16, 16)>>>(In, Out);
  padDynamic<float><<<Count / 1024, dim3(32, 32), 4096>>>(In, Out, 32);
  computeInFloat<<<Count / 256, 256>>>(In, Out);
  keepInRegister<<<Side / 32, 32>>>(Image{Side, Side, In}, Image{1, Side, Out});
  regroupThreads<<<dim3(Side / 32, Side / 8), dim3(32, 8)>>>(In, Out);
  compactLanes<<<Count / 256, 256>>>(In, Out);
  indexedArray<<<256, 256>>>(In, Out);
  rolledArray<<<256, 256>>>(In, Out, 24);
  fewBlocks<<<8, 256>>>(In, Out, Count);
  shrinkShared<<<Count / 128, 128, 48 << 10>>>(In, Out);
  fastMath<<<Count / 256, 256>>>(In, Out);
  coarsenThreads<<<Count / 64, 256>>>(reinterpret_cast<unsigned char *>(In),
                                      reinterpret_cast<unsigned char *>(Out), 4 * Count - 21);
  specialiseDivisor<<<4096, 256>>>(In, Out, 100003);
  idleLoop<<<4096, 256>>>(In, Out, 100000, 100600);
  toldItsItems<<<100000, 5>>>(In, Out, 5, 1);
  overlapping<<<1024, 256>>>(In, In + 32, 20);
  countTensor<<<1000, 32>>>(reinterpret_cast<__half *>(In), Out);
  countHalf2<<<1000, 256>>>(reinterpret_cast<__half2 *>(In), reinterpret_cast<__half2 *>(Out));

  const cudaError_t Status =
      cudaMemcpy(Host.data(), Out, Count * sizeof(float), cudaMemcpyDeviceToHost);
  unsigned Checksum = 0;
  for (const float &Value : Host)
    Checksum = Checksum * 31 + reinterpret_cast<const unsigned &>(Value);
  std::printf("%s %u\n", cudaGetErrorName(Status), Checksum);
  return Status == cudaSuccess ? 0 : 3;
}
