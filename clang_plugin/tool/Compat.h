// Forced into each file that was written for nvcc: what nvcc declares and Clang's headers do not.
#pragma once
#pragma clang system_header

// The scanner keeps Clang from including this header, which nvcc leaves to the user.
#undef CURAND_MTGP32_KERNEL_H

#include <assert.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

// Clang defines the device's new and delete only here.
#include <new>

// With this macro, cuda_runtime.h includes <new> before Clang has declared the device's malloc.
#ifdef __gpuopt_extended_lambda
#define __CUDACC_EXTENDED_LAMBDA__ 1
#include <functional>
#include <utility>
#endif

// Under NDEBUG, CCCL declares this for the host and the device at once, which clashes with the
// declaration in Clang's headers. It gets a function of another name.
#if defined(NDEBUG) && defined(__NVCC__)
#undef NDEBUG
#include <assert.h>
#define NDEBUG 1
#include <assert.h>
extern "C" inline __host__ __device__ __attribute__((noreturn)) void
__gpuopt_assert_fail(const char *, const char *, unsigned, const char *) noexcept {
  __builtin_trap();
}
#define __assert_fail __gpuopt_assert_fail
#endif

// Names are reserved ones below, since the command may define a macro such as T or X.

// nvcc has min and max for the host too.
#define GPUOPT_MIN_MAX(A, B)                                                                       \
  static inline __host__ auto min(A __x, B __y) -> decltype(__x + __y) {                           \
    return __x < __y ? __x : __y;                                                                  \
  }                                                                                                \
  static inline __host__ auto max(A __x, B __y) -> decltype(__x + __y) {                           \
    return __x < __y ? __y : __x;                                                                  \
  }
#define GPUOPT_MIXED_MIN_MAX(A, B)                                                                 \
  GPUOPT_MIN_MAX(A, A) GPUOPT_MIN_MAX(B, B) GPUOPT_MIN_MAX(A, B) GPUOPT_MIN_MAX(B, A)
GPUOPT_MIXED_MIN_MAX(int, unsigned)
GPUOPT_MIXED_MIN_MAX(long, unsigned long)
GPUOPT_MIXED_MIN_MAX(long long, unsigned long long)
GPUOPT_MIXED_MIN_MAX(float, double)
#undef GPUOPT_MIXED_MIN_MAX
#undef GPUOPT_MIN_MAX

// Cache hints change no result, so plain accesses stand in for the ones that Clang lacks.
#define GPUOPT_LOAD(Name)                                                                          \
  template <class _Tp> static inline __device__ _Tp Name(const _Tp *__from) { return *__from; }
#define GPUOPT_STORE(Name)                                                                         \
  template <class _Tp, class _Up> static inline __device__ void Name(_Tp *__to, _Up __value) {     \
    *__to = __value;                                                                               \
  }
GPUOPT_LOAD(__ldca)
GPUOPT_LOAD(__ldlu)
GPUOPT_STORE(__stcs)
GPUOPT_STORE(__stcg)
GPUOPT_STORE(__stwb)
#undef GPUOPT_STORE
#undef GPUOPT_LOAD

// The scanner puts a call of this in place of each statement that it cannot read.
extern "C" inline __host__ __device__ void __gpuopt_unread(int) {}

// Clang has managed variables only in HIP. To device code, they are device variables.
#undef __managed__
#define __managed__ __attribute__((device))

// Clang declares these, and leaves them undefined.
static inline __device__ double nan(const char *) { return __builtin_nan(""); }
static inline __device__ float nanf(const char *) { return __builtin_nanf(""); }

// nvcc's built-in atomics. The orders have the numbers of __ATOMIC_RELAXED and the rest.
enum {
  __NV_ATOMIC_RELAXED,
  __NV_ATOMIC_CONSUME,
  __NV_ATOMIC_ACQUIRE,
  __NV_ATOMIC_RELEASE,
  __NV_ATOMIC_ACQ_REL,
  __NV_ATOMIC_SEQ_CST
};
enum {
  __NV_THREAD_SCOPE_THREAD = __MEMORY_SCOPE_SINGLE,
  __NV_THREAD_SCOPE_BLOCK = __MEMORY_SCOPE_WRKGRP,
  __NV_THREAD_SCOPE_CLUSTER = __MEMORY_SCOPE_DEVICE,
  __NV_THREAD_SCOPE_DEVICE = __MEMORY_SCOPE_DEVICE,
  __NV_THREAD_SCOPE_SYSTEM = __MEMORY_SCOPE_SYSTEM
};
#define __gpuopt_scope(__order, __scope, ...) __order, __scope
#define __gpuopt_scoped(...) __gpuopt_scope(__VA_ARGS__, __NV_THREAD_SCOPE_SYSTEM, 0)
#define __nv_atomic_load_n(__at, ...) __scoped_atomic_load_n(__at, __gpuopt_scoped(__VA_ARGS__))
#define __gpuopt_update(__how, __at, __value, ...)                                                 \
  __scoped_atomic_##__how(__at, __value, __gpuopt_scoped(__VA_ARGS__))
#define __nv_atomic_fetch_add(...) __gpuopt_update(fetch_add, __VA_ARGS__)
#define __nv_atomic_add __nv_atomic_fetch_add
#define __nv_atomic_fetch_sub(...) __gpuopt_update(fetch_sub, __VA_ARGS__)
#define __nv_atomic_sub __nv_atomic_fetch_sub
#define __nv_atomic_fetch_min(...) __gpuopt_update(fetch_min, __VA_ARGS__)
#define __nv_atomic_min __nv_atomic_fetch_min
#define __nv_atomic_fetch_max(...) __gpuopt_update(fetch_max, __VA_ARGS__)
#define __nv_atomic_max __nv_atomic_fetch_max
#define __nv_atomic_fetch_and(...) __gpuopt_update(fetch_and, __VA_ARGS__)
#define __nv_atomic_and __nv_atomic_fetch_and
#define __nv_atomic_fetch_or(...) __gpuopt_update(fetch_or, __VA_ARGS__)
#define __nv_atomic_or __nv_atomic_fetch_or
#define __nv_atomic_fetch_xor(...) __gpuopt_update(fetch_xor, __VA_ARGS__)
#define __nv_atomic_xor __nv_atomic_fetch_xor
#define __nv_atomic_exchange_n(...) __gpuopt_update(exchange_n, __VA_ARGS__)
#define __nv_atomic_store_n(...) __gpuopt_update(store_n, __VA_ARGS__)
#define __nv_atomic_store(...) __gpuopt_update(store, __VA_ARGS__)
#define __nv_atomic_load(...) __gpuopt_update(load, __VA_ARGS__)
#define __nv_atomic_exchange(__at, __from, __to, ...)                                              \
  __scoped_atomic_exchange(__at, __from, __to, __gpuopt_scoped(__VA_ARGS__))
#define __nv_atomic_compare_exchange_n(__at, __old, __new, __weak, __order, ...)                   \
  __scoped_atomic_compare_exchange_n(__at, __old, __new, __weak, __order,                          \
                                     __gpuopt_scoped(__VA_ARGS__))
#define __nv_atomic_compare_exchange(__at, __old, __new, __weak, __order, ...)                     \
  __scoped_atomic_compare_exchange(__at, __old, __new, __weak, __order,                            \
                                   __gpuopt_scoped(__VA_ARGS__))
#define __nv_atomic_thread_fence(...) __scoped_atomic_thread_fence(__gpuopt_scoped(__VA_ARGS__))

// The packed arithmetic of sm_100, one half at a time.
#define GPUOPT_PACKED(Rounding)                                                                    \
  static inline __device__ float2 __fadd2_##Rounding(float2 __a, float2 __b) {                     \
    return {__fadd_##Rounding(__a.x, __b.x), __fadd_##Rounding(__a.y, __b.y)};                     \
  }                                                                                                \
  static inline __device__ float2 __fmul2_##Rounding(float2 __a, float2 __b) {                     \
    return {__fmul_##Rounding(__a.x, __b.x), __fmul_##Rounding(__a.y, __b.y)};                     \
  }                                                                                                \
  static inline __device__ float2 __ffma2_##Rounding(float2 __a, float2 __b, float2 __c) {         \
    return {__fmaf_##Rounding(__a.x, __b.x, __c.x), __fmaf_##Rounding(__a.y, __b.y, __c.y)};       \
  }
#if __CUDA_ARCH__ >= 1000
GPUOPT_PACKED(rn)
GPUOPT_PACKED(rz)
GPUOPT_PACKED(ru)
GPUOPT_PACKED(rd)
#endif
#undef GPUOPT_PACKED
