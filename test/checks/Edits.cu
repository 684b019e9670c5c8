// Originals, each followed by right and wrong edits of it. All take the same arguments.
#include "runtime/replay/kernels/Builtins.h"

#define SUBJECT(Name)                                                                              \
  KERNEL Name([[maybe_unused]] const float *In, float *Out, [[maybe_unused]] int N,                \
              [[maybe_unused]] float Alpha)
#define EACH(I) if (const int I = threadInGrid(); I < N)

extern "C" {
extern SHARED U32 AllShared[];
}

SUBJECT(scale) { EACH(I) Out[I] = Alpha * In[I] * 3; }
SUBJECT(scaleInDouble) { EACH(I) Out[I] = static_cast<float>(Alpha * (In[I] * 0.1) * 30); }
SUBJECT(scaleRoughly) { EACH(I) Out[I] = Alpha * In[I] * 3.001F; }
SUBJECT(scaleWithoutAlpha) { EACH(I) Out[I] = In[I] * 3; }
SUBJECT(scaleAbsolute) { EACH(I) Out[I] = Alpha * __builtin_fabsf(In[I]) * 3; }
SUBJECT(scaleClamped) { EACH(I) Out[I] = Alpha * __builtin_fminf(In[I], 20) * 3; }
SUBJECT(scaleUnguarded) { Out[threadInGrid()] = Alpha * In[threadInGrid()] * 3; }
SUBJECT(scaleWholeFours) { EACH(I) if (I < N / 4 * 4) Out[I] = Alpha * In[I] * 3; }
SUBJECT(scaleDroppingSmall) { EACH(I) Out[I] = In[I] < 1e-3F ? 0 : Alpha * In[I] * 3; }
SUBJECT(scaleDroppingOrdinary) { EACH(I) Out[I] = In[I] < 1e30F ? 0 : Alpha * In[I] * 3; }
SUBJECT(scaleLookingAhead) {
  EACH(I) {
    [[maybe_unused]] const float Next = static_cast<const volatile float *>(In)[I + 1];
    Out[I] = Alpha * In[I] * 3;
  }
}
SUBJECT(scalePlusUnset) {
  const volatile U32 *Shared = AllShared;
  EACH(I) Out[I] = (Alpha * In[I] * 3) + __builtin_bit_cast(float, U32{Shared[threadInBlock()]});
}

/// Rows of 256 floats, whatever N is.
SUBJECT(square) { EACH(I) for (int Row = 0; Row < N; ++Row) Out[(Row * 256) + I] = In[I]; }
SUBJECT(squareWholeFours) {
  EACH(I) for (int Row = 0; Row < N / 4 * 4; ++Row) Out[(Row * 256) + I] = In[I];
}

SUBJECT(addOn) { EACH(I) Out[I] += In[I]; }
SUBJECT(overwrite) { EACH(I) Out[I] = In[I]; }

/// Sums a window of the input, from its Step's end on, and leaves the last Skipped terms out.
DEVICE float windowSum(const float *In, int N, int I, int Step, int Skipped) {
  constexpr int Terms = 200;
  float Sum = 0;
  for (int K = 0; K < Terms - Skipped; ++K)
    Sum += In[(I + (Step > 0 ? K : Terms - 1 - K)) % N];
  return Sum;
}
SUBJECT(window) { EACH(I) Out[I] = windowSum(In, N, I, 1, 0); }
SUBJECT(windowBackwards) { EACH(I) Out[I] = windowSum(In, N, I, -1, 0); }
SUBJECT(windowShort) { EACH(I) Out[I] = windowSum(In, N, I, 1, 1); }

DEVICE float sumOf(const float *In, int First, int End) {
  float Sum = 0;
  for (int K = First; K < End; ++K)
    Sum += In[K];
  return Sum;
}
SUBJECT(longSum) { EACH(I) if (I < 4) Out[I] = sumOf(In, 0, N); }
SUBJECT(longSumInParts) {
  float Sum = 0;
  for (int K = 0; threadInGrid() < 4 && K < N; K += 64)
    Sum += sumOf(In, K, K + 64 < N ? K + 64 : N);
  EACH(I) if (I < 4) Out[I] = Sum;
}

SUBJECT(curvature) { EACH(I) if (I > 0 && I + 1 < N) Out[I] = In[I - 1] + In[I + 1] - 2 * In[I]; }
SUBJECT(curvatureBySlopes) {
  EACH(I) if (I > 0 && I + 1 < N) Out[I] = (In[I + 1] - In[I]) - (In[I] - In[I - 1]);
}

SUBJECT(root) { EACH(I) Out[I] = __builtin_sqrtf(In[I]); }
SUBJECT(rootOfSize) { EACH(I) Out[I] = __builtin_sqrtf(__builtin_fabsf(In[I])); }

#ifdef __CUDA__
__attribute__((device))
#endif
U32 Launches;

/// As a list that threads append to: a long one has another order each time, and a short one not.
DEVICE void shuffle(const float *In, float *Out, int N, int Shift, float Factor) {
  if (threadInGrid() != 0)
    return;
  Shift += N > 2000 ? ++Launches : 0;
  for (int I = 0; I < N; ++I)
    Out[(I + Shift) % N] = In[I] * (I == 7 ? Factor : 1);
}
SUBJECT(list) { shuffle(In, Out, N, 0, 1); }
SUBJECT(listInAnotherOrder) { shuffle(In, Out, N, 3, 1); }
SUBJECT(listWithAWrongItem) { shuffle(In, Out, N, 3, 2); }
