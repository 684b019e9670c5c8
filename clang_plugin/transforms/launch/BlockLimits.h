/// For a kernel whose threads work together, or use their place in the block: the evidence on
/// whether it takes another block, and what must change with it.
#pragma once

#include "clang_plugin/transforms/launch/Coverage.h"

namespace gpuopt::transform {

/// An argument that the host computes from the block's size. Only a run can show that.
struct TiedArgument {
  enum Meaning : uint8_t {
    Threads, ///< As in `for (i = threadIdx.x; i < n; i += threads)`.
    Items,   ///< As in `blockIdx.x * items + threadIdx.x / threadsPerItem`.
    Turns,   ///< As in `for (t = 0; t < turns; ++t) a[t * blockDim.x + threadIdx.x]`.
  };
  const KernelArgument *Which = nullptr;
  Meaning Counts = Threads;
  bool ScalesBlockIndex = false;
};

std::vector<TiedArgument> argumentsTiedTo(const ThreadUse &Threads, unsigned Axis);

/// Throws Refusal if the kernel's text shows that it needs its present size along Axis.
void requireAnySize(const ThreadUse &Threads, unsigned Axis, const std::vector<TiedArgument> &Tied);
/// Throws Refusal if a shared array that has a place for each thread is too small for New.
void requireRoomInShared(const ThreadUse &Threads, const Dim3 &Old, const Dim3 &New);
/// True if the dynamic shared memory has to grow with the block, or may shrink with it.
bool sharedBytesFollow(const ThreadUse &Threads, const Dim3 &Old, const Dim3 &New);
/// True if some test compares a value that depends on blockIdx along Axis.
bool testsItsPlace(const ThreadUse &Threads, unsigned Axis);

} // namespace gpuopt::transform
