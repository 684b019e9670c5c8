#include "runtime/record/Launch.h"

#include <cupti.h>

#include <cstring>

namespace gpuopt::record {

std::span<const CUpti_CallbackId> launchCallbacks() {
  static constexpr CUpti_CallbackId Ids[] = {
      CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel,
      CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel_ptsz,
      CUPTI_DRIVER_TRACE_CBID_cuLaunchKernelEx,
      CUPTI_DRIVER_TRACE_CBID_cuLaunchKernelEx_ptsz,
      CUPTI_DRIVER_TRACE_CBID_cuLaunchCooperativeKernel,
      CUPTI_DRIVER_TRACE_CBID_cuLaunchCooperativeKernel_ptsz};
  return Ids;
}

template <class Config> static Launch withShapeOf(const Config &From) {
  return {.Stream = From.hStream, .Shape = shapeOf(From)};
}

std::optional<CacheWindow> windowOf(const CUaccessPolicyWindow &Given) {
  if (Given.num_bytes == 0)
    return std::nullopt;
  return CacheWindow{reinterpret_cast<uint64_t>(Given.base_ptr), Given.num_bytes, Given.hitRatio,
                     Given.hitProp, Given.missProp};
}

static Launch configured(const CUlaunchConfig *Config) {
  if (!Config)
    throw Error("the launch has no configuration");
  Launch Call = withShapeOf(*Config);
  for (const CUlaunchAttribute &Given :
       std::span(Config->attrs, Config->attrs ? Config->numAttrs : 0)) {
    if (Given.id == CU_LAUNCH_ATTRIBUTE_COOPERATIVE)
      Call.Cooperative = Given.value.cooperative != 0;
    else if (Given.id == CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION)
      Call.Cluster = {Given.value.clusterDim.x, Given.value.clusterDim.y, Given.value.clusterDim.z};
    else if (Given.id == CU_LAUNCH_ATTRIBUTE_ACCESS_POLICY_WINDOW)
      Call.Settings.Window = windowOf(Given.value.accessPolicyWindow);
    else if (Given.id == CU_LAUNCH_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT &&
             Given.value.sharedMemCarveout <= CU_SHAREDMEM_CARVEOUT_MAX_SHARED)
      Call.Settings.CarveoutPercent = Given.value.sharedMemCarveout;
  }
  return Call;
}

template <class Parameters> static Launch decode(const void *Raw) {
  const auto &Given = *static_cast<const Parameters *>(Raw);
  Launch Call;
  if constexpr (requires { Given.config; })
    Call = configured(Given.config);
  else
    Call = withShapeOf(Given);
  if constexpr (requires { Given.extra; })
    Call.Extra = Given.extra;
  else // Only the cooperative entry points have no `extra`.
    Call.Cooperative = true;
  Call.Handle = Given.f;
  Call.Parameters = Given.kernelParams;
  return Call;
}

static Launch perThread(Launch Call) {
  Call.Stream = perThread(Call.Stream);
  return Call;
}

Launch decodeLaunch(CUpti_CallbackId Id, const void *Parameters) {
  switch (Id) {
  case CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel:
    return decode<cuLaunchKernel_params>(Parameters);
  case CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel_ptsz:
    return perThread(decode<cuLaunchKernel_ptsz_params>(Parameters));
  case CUPTI_DRIVER_TRACE_CBID_cuLaunchKernelEx:
    return decode<cuLaunchKernelEx_params>(Parameters);
  case CUPTI_DRIVER_TRACE_CBID_cuLaunchKernelEx_ptsz:
    return perThread(decode<cuLaunchKernelEx_ptsz_params>(Parameters));
  case CUPTI_DRIVER_TRACE_CBID_cuLaunchCooperativeKernel:
    return decode<cuLaunchCooperativeKernel_params>(Parameters);
  default:
    return perThread(decode<cuLaunchCooperativeKernel_ptsz_params>(Parameters));
  }
}

static std::span<const uint8_t> bufferIn(void **Extra) {
  const uint8_t *Buffer = nullptr;
  const size_t *Bytes = nullptr;
  for (; Extra && *Extra != CU_LAUNCH_PARAM_END; Extra += 2) {
    if (*Extra == CU_LAUNCH_PARAM_BUFFER_POINTER)
      Buffer = static_cast<const uint8_t *>(Extra[1]);
    else if (*Extra == CU_LAUNCH_PARAM_BUFFER_SIZE)
      Bytes = static_cast<const size_t *>(Extra[1]);
    else
      break;
  }
  return {Buffer, Buffer && Bytes ? *Bytes : 0};
}

std::vector<ParameterPlace> parametersOf(CUfunction Function) {
  std::vector<ParameterPlace> Places;
  for (ParameterPlace Next;; Places.push_back(Next)) {
    const CUresult Result =
        GPUOPT_CU_UNCHECKED(cuFuncGetParamInfo)(Function, Places.size(), &Next.Offset, &Next.Bytes);
    if (Result == CUDA_ERROR_INVALID_VALUE) // There is no such parameter.
      return Places;
    if (Result != CUDA_SUCCESS)
      throw DriverError(Result, "cuFuncGetParamInfo");
  }
}

bool packArguments(const Launch &Call, std::span<const ParameterPlace> Parameters,
                   std::vector<uint8_t> &Into) {
  const std::span<const uint8_t> Packed = bufferIn(Call.Extra);
  Into.assign(Parameters.empty() ? 0 : Parameters.back().Offset + Parameters.back().Bytes, 0);
  for (size_t Index = 0; Index < Parameters.size(); ++Index) {
    const auto [Offset, Bytes] = Parameters[Index];
    const void *Value = Call.Parameters                   ? Call.Parameters[Index]
                        : Offset + Bytes <= Packed.size() ? Packed.data() + Offset
                                                          : nullptr;
    if (!Value || Offset + Bytes > Into.size())
      return false;
    std::memcpy(Into.data() + Offset, Value, Bytes);
  }
  return true;
}

Capsule capsuleOf(const Launch &Call, CUfunction Function, const std::string &Symbol) {
  Capsule Made{.Symbol = Symbol,
               .Launch = Call.Shape,
               .Cooperative = Call.Cooperative,
               .Cluster = Call.Cluster,
               .Settings = Call.Settings};
  if (!packArguments(Call, parametersOf(Function), Made.Arguments))
    throw Error("the launch lacks an argument");
  return Made;
}

} // namespace gpuopt::record
