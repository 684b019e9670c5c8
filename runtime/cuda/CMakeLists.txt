gpuopt_library(cuda Counters.cpp Cupti.cpp DeviceInfo.cpp Driver.cpp Nvml.cpp PcSampler.cpp
  USES gpuopt_model gpuopt_cuda_headers)
