// Measures the constants of the time model in analyzers/simulator/Cards.cpp.
//
//   nvcc -O3 --extended-lambda -arch=native Machine.cu -o machine && ./machine
//
// Each line is a name and a figure. "cycles" are a multiprocessor's, for one warp's instruction.
#include <algorithm>
#include <cstdio>
#include <cstdlib>

static int Processors;
static double Megahertz;
static float *In, *Out;
constexpr size_t Floats = size_t{1} << 28;

template <class Launch> static double microseconds(Launch Run) {
  cudaEvent_t Start, Stop;
  cudaEventCreate(&Start);
  cudaEventCreate(&Stop);
  float Best = 1e9f;
  for (int Trial = 0; Trial < 3; ++Trial) {
    Run();
    cudaEventRecord(Start);
    Run();
    cudaEventRecord(Stop);
    cudaEventSynchronize(Stop);
    float Milliseconds = 0;
    cudaEventElapsedTime(&Milliseconds, Start, Stop);
    Best = std::min(Best, Milliseconds);
  }
  if (const cudaError_t Failure = cudaGetLastError()) {
    std::fprintf(stderr, "%s\n", cudaGetErrorString(Failure));
    std::exit(2);
  }
  return Best * 1000;
}

/// For each of Count things that every multiprocessor does.
static double cycles(double Us, double Count) { return Us * Megahertz / Count; }

__device__ unsigned mixed(unsigned X) {
  X *= 0x9E3779B1u;
  X ^= X >> 15;
  return X * 0x85EBCA6Bu >> 7;
}

template <class T, class Step> __global__ void chain(T *To, T Seed, T Other, int Turns, Step Next) {
  T X = Seed + T(threadIdx.x);
#pragma unroll 16
  for (int Turn = 0; Turn < Turns; ++Turn)
    X = Next(X, Other);
  To[blockIdx.x * blockDim.x + threadIdx.x] = X;
}

template <class T, class Step>
static void instruction(const char *Name, T Seed, T Other, Step Next) {
  const auto Time = [&](int Blocks, int Threads, int Turns) {
    return microseconds([&] { chain<<<Blocks, Threads>>>((T *)Out, Seed, Other, Turns, Next); });
  };
  std::printf("%-22s cycles %7.2f latency %7.1f\n", Name,
              cycles(Time(Processors * 8, 256, 2048), 64 * 2048.0),
              cycles(Time(1, 32, 16384), 16384));
}
#define INSTRUCTION(T, Seed, Other, Expression)                                                    \
  instruction<T>(#Expression, Seed, Other, [] __device__(T X, T Y) -> T { return Expression; })

static void instructions() {
  INSTRUCTION(float, 1, 0.5f, X *Y + Y);
  INSTRUCTION(float, 1, 1.5f, Y / X);
  INSTRUCTION(float, 1, 1.0001f, X / Y);
  INSTRUCTION(float, 1, 1.5f, 1 / X + Y);
  INSTRUCTION(float, 1, 1.5f, sqrtf(X) + Y);
  INSTRUCTION(float, 1, 1.5f, rsqrtf(X) + Y);
  INSTRUCTION(float, 1, 1.5f, __fdividef(Y, X));
  INSTRUCTION(float, 1, 1.5f, __sinf(X));
  INSTRUCTION(float, 1, 1.5f, __expf(-X));
  INSTRUCTION(float, 1, 1.5f, expf(-X));
  INSTRUCTION(float, 1, 1.5f, fminf(X * Y, Y));
  INSTRUCTION(float, 1, 1.5f, float(int(X) + 1));
  INSTRUCTION(float, 1, 1.5f, float(__float_as_int(X)));
  INSTRUCTION(float, 1, 1.5f, floorf(X) + Y);
  INSTRUCTION(float, 1, 1.5f, float(X * 0.3 + 0.1));
  INSTRUCTION(float, 1, 1.5f, __shfl_xor_sync(~0u, X, 1) + Y);
  INSTRUCTION(float, 1, 1.5f, (__syncthreads(), X + Y));
  INSTRUCTION(double, 1, 0.5, X *Y + Y);
  INSTRUCTION(double, 1, 1.5, Y / X);
  INSTRUCTION(double, 1, 1.5, 1 / X + Y);
  INSTRUCTION(double, 1, 1.5, sqrt(X) + Y);
  INSTRUCTION(int, 7, 1001, X *X + Y);
  INSTRUCTION(int, 7, 1001, (X ^ Y) + (X >> 3));
  INSTRUCTION(int, 7, 1001, X % Y + 77777);
  INSTRUCTION(int, 7, 1001, X / Y + 77777);
  INSTRUCTION(int, 7, 100001, Y / X + 3);
  INSTRUCTION(unsigned, 7, 1001, X % Y + 77777);
  INSTRUCTION(unsigned, 7, 100001, Y / X + 3);
}

/// Each step's address depends on what the last one loaded, which is zero.
__global__ void chase(const int *From, int *To, unsigned Stride, unsigned Mask, int Turns) {
  unsigned At = 0;
  for (int Turn = 0; Turn < Turns; ++Turn)
    At = (At + Stride + From[At]) & Mask;
  *To = At;
}

template <class T> __global__ void copy(const T *From, T *To, size_t Count) {
#pragma unroll 1
  for (size_t At = blockIdx.x * size_t{blockDim.x} + threadIdx.x; At < Count;
       At += size_t{gridDim.x} * blockDim.x)
    To[At] = From[At];
}

template <class T> __global__ void copyOne(const T *From, T *To) {
  const unsigned At = blockIdx.x * blockDim.x + threadIdx.x;
  To[At] = From[At];
}

__global__ void nothing() {}

/// Lanes lie Stride floats apart. A warp passes over Span floats of its own, in steps of Step.
template <bool Stores>
__global__ void strided(float *Data, size_t Stride, size_t Span, unsigned Step, unsigned Mask,
                        int Turns) {
  float *Own = Data + (blockIdx.x * 8 + threadIdx.x / 32) * Span + threadIdx.x % 32 * Stride;
  float Sum = 0;
#pragma unroll 8
  for (int Turn = 0; Turn < Turns; ++Turn)
    if (Stores)
      Own[Turn * Step & Mask] = Turn;
    else
      Sum += Own[Turn * Step & Mask];
  if (Sum == 1234)
    *Own = Sum;
}

template <bool Scattered, bool Stores> __global__ void localArray(float *To, int Turns, int Mask) {
  float Cells[16];
  for (int Cell = 0; Cell < 16; ++Cell)
    Cells[Cell] = To[Cell];
  float Sum = 0;
  for (int Turn = 0; Turn < Turns; ++Turn) {
    float &Cell = Cells[(Scattered ? mixed(Turn * 256 + threadIdx.x) : Turn) & Mask];
    Sum += Stores ? Cell += 1 : Cell;
  }
  if (Sum == -1)
    *To = Sum;
}

/// Spread 0 puts each lane on its own word, and any other picks at random among so many.
template <class T, bool Shared>
__global__ void atomics(T *To, unsigned Spread, unsigned Stride, int Turns, T Amount) {
  __shared__ T Cells[Shared ? 4096 : 1];
  const unsigned Thread = blockIdx.x * blockDim.x + threadIdx.x;
  for (int Turn = 0; Turn < Turns; ++Turn)
    atomicAdd((Shared ? Cells : To) +
                  (Spread ? mixed(Thread * Turns + Turn) & (Spread - 1) : threadIdx.x % 32) *
                      Stride,
              Amount);
  if (Shared && Cells[0] == T(-1))
    *To = 1;
}

__constant__ float Table[8192];

/// All lanes read the same word, at an index that ptxas can or cannot tell is the same for all.
template <bool Provable> __global__ void constants(float *To, int Mask, int Zero, int Turns) {
  float Sum = threadIdx.x;
  for (int Turn = 0; Turn < Turns; Turn += 16) {
    const int First = (Turn & Mask) + (Provable ? Zero : threadIdx.x * Zero);
#pragma unroll
    for (int Word = 0; Word < 16; ++Word)
      Sum += Table[First + Word];
  }
  To[blockIdx.x * blockDim.x + threadIdx.x] = Sum;
}

static void constantLoads() {
  for (const int Words : {256, 512, 1024, 4096}) {
    const auto Cycles = [&](auto Kernel) {
      return cycles(
          microseconds([&] { Kernel<<<Processors * 32, 256>>>(Out, Words - 1, 0, 4096); }),
          256 * 4096.0);
    };
    std::printf("constant load over %d bytes: cycles, index uniform %.2f, in a register %.2f\n",
                Words * 4, Cycles(constants<true>), Cycles(constants<false>));
  }
}

static void latencies() {
  for (const unsigned Bytes : {1u << 14, 1u << 22})
    std::printf("load latency over %u bytes: %.0f\n", Bytes,
                cycles(microseconds([&] {
                         chase<<<1, 1>>>((int *)In, (int *)Out, 32, Bytes / 4 - 1, 1 << 16);
                       }),
                       1 << 16));
  std::printf("empty launch us %.2f\n", microseconds([] { nothing<<<1, 32>>>(); }));
  for (const int Threads : {32, 128, 256, 512, 1024})
    for (const int Shared : {0, 48 * 1024})
      std::printf(
          "empty block of %d threads, %d shared: cycles %.1f\n", Threads, Shared,
          cycles(microseconds([&] { nothing<<<Processors * 2048, Threads, Shared>>>(); }), 2048));
}

template <class T> static void streams() {
  const size_t Count = Floats / sizeof(T);
  for (const int Warps : {1, 4, 8, 16, 32, 64}) {
    const int Threads = std::min(Warps, 8) * 32;
    const double Us = microseconds(
        [&] { copy<<<Processors * Warps * 32 / Threads, Threads>>>((T *)In, (T *)Out, Count); });
    std::printf("copy loop, %zu bytes, %d warps: GB/s %.0f cycles a turn %.0f\n", sizeof(T), Warps,
                2e-3 * Floats / Us, cycles(Us, Count / 32.0 / Warps / Processors));
  }
  for (const int Threads : {64, 128, 256, 1024})
    for (const int Shared : {0, 48 * 1024}) {
      const double Us =
          microseconds([&] { copyOne<<<Count / Threads, Threads, Shared>>>((T *)In, (T *)Out); });
      std::printf("copy once, %zu bytes, %d threads, %d shared: GB/s %.0f cycles a block %.0f\n",
                  sizeof(T), Threads, Shared, 2e-3 * Floats / Us,
                  cycles(Us, 1.0 * Count / Threads / Processors));
    }
}

static void caches() {
  for (const size_t Megabytes : {8, 16, 24, 32, 40, 48, 64, 128})
    std::printf("copy with a footprint of %zu MB: us %.1f\n", Megabytes, microseconds([&] {
                  copyOne<<<(Megabytes << 19) / 16 / 256, 256>>>((float4 *)In, (float4 *)Out);
                }));
  const auto Both = [](const char *Name, size_t Stride, size_t Span, unsigned Step, unsigned Mask,
                       int Turns) {
    const int Blocks = Processors * 8;
    const double Load =
        microseconds([&] { strided<false><<<Blocks, 256>>>(In, Stride, Span, Step, Mask, Turns); });
    const double Store =
        microseconds([&] { strided<true><<<Blocks, 256>>>(Out, Stride, Span, Step, Mask, Turns); });
    std::printf("%s, stride %zu: cycles load %.1f store %.1f\n", Name, Stride,
                cycles(Load, 64.0 * Turns), cycles(Store, 64.0 * Turns));
  };
  for (const size_t Stride : {1, 2, 8, 32, 33, 250, 4096})
    Both("common lines", Stride, 0, 1, Stride < 8 ? 0 : 7, 512);
  for (const size_t Stride : {1, 2, 4, 8, 16})
    Both("own lines in L2", Stride, 512, 32 * Stride, 511, 512);
  Both("own rows in L2", 32, 1024, 1, 31, 512);
  for (const size_t Stride : {1, 2, 4, 8, 16, 32})
    Both("own lines in DRAM, once", Stride, 16384, 32 * Stride, 16383, 512 / Stride);
  Both("own rows in DRAM, word by word", 512, 16384, 1, 511, 512);
  Both("own rows in DRAM, sector by sector", 512, 16384, 8, 511, 64);

  const auto Local = [](const char *Name, auto Kernel) {
    std::printf(
        "local %s: cycles %.1f\n", Name,
        cycles(microseconds([&] { Kernel<<<Processors * 8, 256>>>(Out, 1024, 15); }), 64 * 1024.0));
  };
  Local("uniform load", localArray<false, false>);
  Local("uniform update", localArray<false, true>);
  Local("scattered load", localArray<true, false>);
  Local("scattered update", localArray<true, true>);
}

template <class T> static void contention(const char *Type) {
  const int Blocks = Processors * 8;
  for (const unsigned Stride : {1, 64})
    for (const unsigned Spread : {0, 1, 4, 16, 64, 256, 4096, 1 << 16})
      std::printf("global %s atomic, spread %u stride %u: cycles of the whole card %.2f\n", Type,
                  Spread, Stride,
                  cycles(microseconds([&] {
                           atomics<T, false><<<Blocks, 256>>>((T *)Out, Spread, Stride, 8, 2);
                         }),
                         Blocks * 64.0));
  for (const unsigned Spread : {0, 1, 4, 16, 64, 256, 4096})
    std::printf("shared %s atomic, spread %u: cycles %.1f\n", Type, Spread,
                cycles(microseconds(
                           [&] { atomics<T, true><<<Blocks, 256>>>((T *)Out, Spread, 1, 128, 2); }),
                       64 * 128.0));
}

int main() {
  cudaDeviceProp Card;
  int Kilohertz = 0;
  if (cudaGetDeviceProperties(&Card, 0) || cudaMalloc(&In, Floats * 4) ||
      cudaMalloc(&Out, Floats * 4)) {
    std::fprintf(stderr, "this needs a GPU with 2 GB free\n");
    return 2;
  }
  cudaDeviceGetAttribute(&Kilohertz, cudaDevAttrClockRate, 0);
  cudaMemset(In, 0, Floats * 4);
  Processors = Card.multiProcessorCount;
  Megahertz = Kilohertz / 1000.0;
  std::printf("%s, %d multiprocessors, %.0f MHz\n", Card.name, Processors, Megahertz);
  instructions();
  latencies();
  streams<float>();
  streams<float4>();
  caches();
  contention<float>("float");
  contention<int>("int");
  constantLoads();
}
