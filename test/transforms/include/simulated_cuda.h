/// As much of CUDA as the tests of transforms need, in a form that compiles in a tenth of the time.
/// try-transform --run includes it ahead of the file, and defines the host's functions.
#pragma once

#include <float.h>
#include <limits.h>
#include <stddef.h>
#include <stdint.h>

#define CUDA_VERSION 12000
#define __host__ __attribute__((host))
#define __device__ __attribute__((device))
#define __global__ __attribute__((global))
#define __shared__ __attribute__((shared))
#define __constant__ __attribute__((constant))
#define __grid_constant__ __attribute__((grid_constant))
#define __launch_bounds__(...) __attribute__((launch_bounds(__VA_ARGS__)))
#define __align__(Bytes) __attribute__((aligned(Bytes)))
#define __forceinline__ inline __attribute__((always_inline))
#define INFINITY __builtin_inff()
#define HUGE_VAL __builtin_huge_val()
#define HUGE_VALF __builtin_huge_valf()
#define NAN __builtin_nanf("")
#define M_PI 3.14159265358979323846

#define SIMULATED_VECTORS(Name, T)                                                                 \
  struct __align__(2 * sizeof(T)) Name##2 { T x, y; };                                             \
  struct Name##3 { T x, y, z; };                                                                   \
  struct __align__(sizeof(T) > 4 ? 16 : 4 * sizeof(T)) Name##4 { T x, y, z, w; };                  \
  __host__ __device__ inline Name##2 make_##Name##2(T x, T y) { return {x, y}; }                   \
  __host__ __device__ inline Name##3 make_##Name##3(T x, T y, T z) { return {x, y, z}; }           \
  __host__ __device__ inline Name##4 make_##Name##4(T x, T y, T z, T w) { return {x, y, z, w}; }
SIMULATED_VECTORS(char, signed char);
SIMULATED_VECTORS(uchar, unsigned char);
SIMULATED_VECTORS(short, short);
SIMULATED_VECTORS(ushort, unsigned short);
SIMULATED_VECTORS(int, int);
SIMULATED_VECTORS(uint, unsigned);
SIMULATED_VECTORS(longlong, long long);
SIMULATED_VECTORS(ulonglong, unsigned long long);
SIMULATED_VECTORS(float, float);
SIMULATED_VECTORS(double, double);

struct dim3 {
  unsigned x, y, z;
  __host__ __device__ constexpr dim3(unsigned x = 1, unsigned y = 1, unsigned z = 1)
      : x(x), y(y), z(z) {}
  __host__ __device__ constexpr dim3(uint3 v) : x(v.x), y(v.y), z(v.z) {}
};

typedef uint32_t cuuint32_t;
__device__ unsigned __isShared(const void *);
__device__ size_t __cvta_generic_to_shared(const void *);

// clang-format off: each needs the ones before it.
#define __SM_70_RT_HPP__
#include <__clang_cuda_builtin_vars.h>
#include <__clang_cuda_libdevice_declares.h>
#include <__clang_cuda_device_functions.h>
#include <__clang_cuda_math.h>
#include <__clang_cuda_intrinsics.h>
// clang-format on

__device__ inline unsigned __match_any_sync(unsigned Mask, unsigned long long Value) {
  return __match64_any_sync(Mask, Value);
}

// Clang's wrapper of <new>, which <algorithm> includes, needs these.
extern "C" __device__ void *malloc(size_t);
extern "C" __device__ void free(void *);

#define SIMULATED_FLOAT(Name)                                                                      \
  __device__ inline float Name(float x) { return Name##f(x); }
SIMULATED_FLOAT(sqrt);
SIMULATED_FLOAT(rsqrt);
SIMULATED_FLOAT(exp);
SIMULATED_FLOAT(log);
SIMULATED_FLOAT(sin);
SIMULATED_FLOAT(cos);
SIMULATED_FLOAT(tanh);
SIMULATED_FLOAT(fabs);
SIMULATED_FLOAT(floor);
SIMULATED_FLOAT(ceil);
__device__ inline float abs(float x) { return fabsf(x); }
__device__ inline double abs(double x) { return fabs(x); }
__device__ inline float pow(float x, float y) { return powf(x, y); }
// As in C++, an integer or a mix of types is computed in double.
template <class X, class Y> __device__ inline double pow(X x, Y y) {
  return pow(double(x), double(y));
}
__device__ inline double sqrt(int x) { return sqrt(double(x)); }
__device__ inline float fmin(float x, float y) { return fminf(x, y); }
__device__ inline float fmax(float x, float y) { return fmaxf(x, y); }
__device__ inline float min(float x, float y) { return fminf(x, y); }
__device__ inline float max(float x, float y) { return fmaxf(x, y); }
__device__ inline double min(double x, double y) { return fmin(x, y); }
__device__ inline double max(double x, double y) { return fmax(x, y); }

#define SIMULATED_ORDER(Side, Result, Left, Right)                                                 \
  Side inline Result min(Left x, Right y) { return (Result)x < (Result)y ? x : y; }                \
  Side inline Result max(Left x, Right y) { return (Result)x < (Result)y ? y : x; }
#define SIMULATED_ORDERS(T)                                                                        \
  SIMULATED_ORDER(__host__ __device__, unsigned T, unsigned T, unsigned T)                         \
  SIMULATED_ORDER(__host__ __device__, unsigned T, T, unsigned T)                                  \
  SIMULATED_ORDER(__host__ __device__, unsigned T, unsigned T, T)
SIMULATED_ORDERS(int);
SIMULATED_ORDERS(long);
SIMULATED_ORDERS(long long);
SIMULATED_ORDER(__host__, int, int, int);
SIMULATED_ORDER(__host__ __device__, long, long, long);
SIMULATED_ORDER(__host__ __device__, long long, long long, long long);
extern "C" double ceil(double), floor(double), sqrt(double);
extern "C" float ceilf(float), logf(float);

#define SIMULATED_ATOMIC(T, Prefix, Name)                                                          \
  __device__ inline T atomic##Name(T *At, T Value) { return __##Prefix##Atomic##Name(At, Value); }
#define SIMULATED_ATOMICS(T, Prefix)                                                               \
  SIMULATED_ATOMIC(T, Prefix, Add)                                                                 \
  SIMULATED_ATOMIC(T, Prefix, Exch)                                                                \
  SIMULATED_ATOMIC(T, Prefix, Min)                                                                 \
  SIMULATED_ATOMIC(T, Prefix, Max)                                                                 \
  SIMULATED_ATOMIC(T, Prefix, And)                                                                 \
  SIMULATED_ATOMIC(T, Prefix, Or)                                                                  \
  SIMULATED_ATOMIC(T, Prefix, Xor);                                                                \
  __device__ inline T atomicCAS(T *At, T Old, T New) { return __##Prefix##AtomicCAS(At, Old, New); }
SIMULATED_ATOMICS(int, i);
SIMULATED_ATOMICS(unsigned, u);
SIMULATED_ATOMICS(unsigned long long, ull);
SIMULATED_ATOMIC(float, f, Add);
SIMULATED_ATOMIC(float, f, Exch);
SIMULATED_ATOMIC(double, d, Add);
SIMULATED_ATOMIC(unsigned, u, Inc);
SIMULATED_ATOMIC(unsigned, u, Dec);
__device__ inline int atomicSub(int *At, int Value) { return atomicAdd(At, -Value); }
__device__ inline unsigned atomicSub(unsigned *At, unsigned Value) { return atomicAdd(At, -Value); }
extern "C" __device__ int vprintf(const char *, const char *);
extern "C" __device__ int printf(const char *, ...);
extern "C" int printf(const char *, ...);
#define assert(Holds) ((Holds) ? (void)0 : __builtin_trap())

enum cudaError_t { cudaSuccess };
enum cudaDeviceAttr { cudaDevAttrMultiProcessorCount };
enum cudaFuncAttribute { cudaFuncAttributeMaxDynamicSharedMemorySize };
typedef struct CUstream_st *cudaStream_t;

extern "C" {
int cudaConfigureCall(dim3 Grid, dim3 Block, size_t SharedBytes = 0, cudaStream_t = 0);
int __cudaPushCallConfiguration(dim3 Grid, dim3 Block, size_t SharedBytes = 0, cudaStream_t = 0);
int cudaSetupArgument(const void *Value, size_t Bytes, size_t Offset);
int cudaLaunch(const void *Kernel);
int cudaLaunchKernel(const void *, dim3, dim3, void **, size_t, cudaStream_t);
void cudaFillSymbol(const void *Symbol, const void *From, size_t Bytes);
/// Kind is 'f' for floats, and 's' or 'u' for integers.
void *simulatedBuffer(size_t Bytes, char Kind, size_t ElementBytes, double Low, double High);
}
inline cudaError_t cudaDeviceSynchronize() { return cudaSuccess; }
inline cudaError_t cudaGetLastError() { return cudaSuccess; }
inline cudaError_t cudaGetDevice(int *Device) { return *Device = 0, cudaSuccess; }
inline cudaError_t cudaDeviceGetAttribute(int *Value, cudaDeviceAttr, int) {
  return *Value = 3, cudaSuccess;
}
template <class T> cudaError_t cudaFuncSetAttribute(T *, cudaFuncAttribute, int) {
  return cudaSuccess;
}
template <class T> cudaError_t cudaMemcpyToSymbol(const T &Symbol, const void *From, size_t Bytes) {
  return cudaFillSymbol(&Symbol, From, Bytes), cudaSuccess;
}

/// Count elements of seeded values from Low to High, which the host may also read and write. A
/// struct is filled as if it were made of Scalars.
template <class T, class Scalar = T> T *buffer(size_t Count, double Low, double High) {
  constexpr char Kind = __is_unsigned(Scalar) ? 'u' : __is_integral(Scalar) ? 's' : 'f';
  constexpr size_t Bytes = __is_class(Scalar) ? sizeof(float) : sizeof(Scalar);
  return static_cast<T *>(simulatedBuffer(Count * sizeof(T), Kind, Bytes, Low, High));
}
/// Floats from -1 to 1, and integers from -100, or 0, to 100.
template <class T, class Scalar = T> T *buffer(size_t Count) {
  const double High = __is_integral(Scalar) ? 100 : 1;
  return buffer<T, Scalar>(Count, __is_unsigned(Scalar) ? 0 : -High, High);
}
template <class T, class Scalar = T> T *zeros(size_t Count) {
  return buffer<T, Scalar>(Count, 0, 0);
}
