#include "runtime/record/SettingsReader.h"

#include "runtime/record/Callbacks.h"

namespace gpuopt::record {

std::span<const CUpti_CallbackId> SettingsReader::settingCallbacks() {
  static constexpr CUpti_CallbackId Ids[] = {ID(cuFuncSetCacheConfig), ID(cuKernelSetCacheConfig)};
  return Ids;
}

void SettingsReader::changed(CUpti_CallbackId Id, const CUpti_CallbackData &Call) {
  const std::scoped_lock Held(Lock);
  switch (Id) {
    ON(cuFuncSetCacheConfig, PreferenceByHandle[Given.hfunc] = Given.config)
    ON(cuKernelSetCacheConfig, PreferenceByHandle[Given.kernel] = Given.config)
  }
}

/// Empty if this GPU has no such limit.
static std::optional<uint64_t> limitOf(CUlimit Which) {
  size_t Value = 0;
  return GPUOPT_CU_UNCHECKED(cuCtxGetLimit)(&Value, Which) == CUDA_SUCCESS ? std::optional(Value)
                                                                           : std::nullopt;
}

static std::optional<unsigned> carveoutOf(CUfunction Function) {
  int Percent = CU_SHAREDMEM_CARVEOUT_DEFAULT;
  GPUOPT_CU_UNCHECKED(cuFuncGetAttribute)(
      &Percent, CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT, Function);
  return Percent >= 0 ? std::optional<unsigned>(Percent) : std::nullopt;
}

void SettingsReader::complete(LaunchSettings &Into, CUstream Stream, CUfunction Handle,
                              CUfunction Function) {
  Into.HeapBytes = limitOf(CU_LIMIT_MALLOC_HEAP_SIZE);
  Into.StackBytes = limitOf(CU_LIMIT_STACK_SIZE);
  Into.PersistingL2Bytes = limitOf(CU_LIMIT_PERSISTING_L2_CACHE_SIZE);
  Into.L2FetchBytes = limitOf(CU_LIMIT_MAX_L2_FETCH_GRANULARITY);
  Into.PendingLaunches = limitOf(CU_LIMIT_DEV_RUNTIME_PENDING_LAUNCH_COUNT);
  if (!Into.CarveoutPercent)
    Into.CarveoutPercent = carveoutOf(Function);
  if (CUstreamAttrValue Value{};
      !Into.Window && GPUOPT_CU_UNCHECKED(cuStreamGetAttribute)(
                          Stream, CU_STREAM_ATTRIBUTE_ACCESS_POLICY_WINDOW, &Value) == CUDA_SUCCESS)
    Into.Window = windowOf(Value.accessPolicyWindow);

  CUfunc_cache Preference = CU_FUNC_CACHE_PREFER_NONE;
  GPUOPT_CU_UNCHECKED(cuCtxGetCacheConfig)(&Preference);
  const std::scoped_lock Held(Lock);
  for (CUfunction Each : {Handle, Function})
    if (const auto Own = PreferenceByHandle.find(Each);
        Own != PreferenceByHandle.end() && Own->second != CU_FUNC_CACHE_PREFER_NONE)
      Preference = Own->second;
  if (Preference != CU_FUNC_CACHE_PREFER_NONE)
    Into.CachePreference = Preference;
}

} // namespace gpuopt::record
