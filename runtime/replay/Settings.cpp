#include "runtime/replay/Settings.h"

#include "runtime/replay/Failure.h"

#include <fmt/core.h>

#include <algorithm>

namespace gpuopt::replay {

/// Each change waits for the GPU and may move memory, so a limit that will do is left alone.
static CUresult setLimit(CUlimit Which, std::optional<uint64_t> Wanted, bool MoreWillDo) {
  size_t Now = 0;
  if (!Wanted || GPUOPT_CU_UNCHECKED(cuCtxGetLimit)(&Now, Which) != CUDA_SUCCESS ||
      Now == *Wanted || (MoreWillDo && Now > *Wanted))
    return CUDA_SUCCESS;
  return GPUOPT_CU_UNCHECKED(cuCtxSetLimit)(Which, *Wanted);
}

void applyLimits(const LaunchSettings &Wanted) {
  // The driver refuses once a kernel has used the heap, so only a new worker can do it.
  if (const CUresult Result = setLimit(CU_LIMIT_MALLOC_HEAP_SIZE, Wanted.HeapBytes, true))
    throw Failure("heap-limit",
                  fmt::format("the replay cannot have the program's device heap of {} MB: {}. "
                              "Choose this kernel alone with -k",
                              *Wanted.HeapBytes >> 20, describe(Result)),
                  Then::Exit);
  // The driver raises the stack's limit by itself for other kernels, so this one may need far less.
  setLimit(CU_LIMIT_STACK_SIZE, Wanted.StackBytes, true);
  setLimit(CU_LIMIT_DEV_RUNTIME_PENDING_LAUNCH_COUNT, Wanted.PendingLaunches, true);
  setLimit(CU_LIMIT_MAX_L2_FETCH_GRANULARITY, Wanted.L2FetchBytes, false);
  setLimit(CU_LIMIT_PERSISTING_L2_CACHE_SIZE, Wanted.PersistingL2Bytes, false);
  GPUOPT_CU_UNCHECKED(cuCtxResetPersistingL2Cache)(); // Of the capsule before.
}

void applyCachePreferences(const LaunchSettings &Wanted, CUfunction Function) {
  if (Wanted.CachePreference)
    GPUOPT_CU_UNCHECKED(cuFuncSetCacheConfig)(Function,
                                              static_cast<CUfunc_cache>(*Wanted.CachePreference));
  if (Wanted.CarveoutPercent)
    GPUOPT_CU_UNCHECKED(cuFuncSetAttribute)(Function,
                                            CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT,
                                            static_cast<int>(*Wanted.CarveoutPercent));
}

std::optional<CUlaunchAttribute> windowAttribute(const Capsule &Saved) {
  const std::optional<CacheWindow> &Window = Saved.Settings.Window;
  if (!Window || std::ranges::none_of(Saved.Regions, [&](const Region &Memory) {
        return Memory.isAllocation() && (Memory.contains(Window->Address) ||
                                         Memory.Address - Window->Address < Window->Bytes);
      }))
    return std::nullopt;
  CUlaunchAttribute Attribute{.id = CU_LAUNCH_ATTRIBUTE_ACCESS_POLICY_WINDOW};
  Attribute.value.accessPolicyWindow = {
      reinterpret_cast<void *>(Window->Address), Window->Bytes, Window->HitRatio,
      static_cast<CUaccessProperty>(Window->Hit), static_cast<CUaccessProperty>(Window->Miss)};
  return Attribute;
}

} // namespace gpuopt::replay
