#include "runtime/cuda/DeviceInfo.h"

#include <fmt/core.h>

#include <cstdlib>

namespace gpuopt {

int deviceAttribute(CUdevice Gpu, CUdevice_attribute Attribute) {
  int Value = 0;
  GPUOPT_CU(cuDeviceGetAttribute)(&Value, Attribute, Gpu);
  return Value;
}

/// As nvidia-smi prints it and CUDA_VISIBLE_DEVICES takes it.
static std::string uuidOf(CUdevice Gpu) {
  CUuuid Uuid{};
  GPUOPT_CU(cuDeviceGetUuid)(&Uuid, Gpu);
  std::string Text = "GPU";
  for (size_t I = 0; I < sizeof Uuid.bytes; ++I) {
    if (I == 0 || I == 4 || I == 6 || I == 8 || I == 10)
      Text += '-';
    Text += fmt::format("{:02x}", static_cast<uint8_t>(Uuid.bytes[I]));
  }
  return Text;
}

/// Some virtual machines and integrated GPUs report no clocks.
static std::optional<double> optionalAttribute(CUdevice Gpu, CUdevice_attribute Attribute) {
  int Value = 0;
  GPUOPT_CU_UNCHECKED(cuDeviceGetAttribute)(&Value, Attribute, Gpu);
  return Value > 0 ? std::optional<double>(Value) : std::nullopt;
}

Device describeDevice(CUdevice Gpu) {
  auto Ask = [&](CUdevice_attribute Which) -> unsigned { return deviceAttribute(Gpu, Which); };
  std::array<char, 256> Name{};
  GPUOPT_CU(cuDeviceGetName)(Name.data(), Name.size() - 1, Gpu);
  size_t MemoryBytes = 0;
  GPUOPT_CU(cuDeviceTotalMem)(&MemoryBytes, Gpu);
  Device Result{
      .Name = Name.data(),
      .Uuid = uuidOf(Gpu),
      .Capability = 10 * Ask(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) +
                    Ask(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR),
      .DriverVersion = driverVersion(),
      .Multiprocessors = Ask(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT),
      .ThreadsPerMultiprocessor = Ask(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR),
      .BlocksPerMultiprocessor = Ask(CU_DEVICE_ATTRIBUTE_MAX_BLOCKS_PER_MULTIPROCESSOR),
      .RegistersPerMultiprocessor = Ask(CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_MULTIPROCESSOR),
      .SharedBytesPerMultiprocessor = Ask(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR),
      .ReservedSharedBytesPerBlock = Ask(CU_DEVICE_ATTRIBUTE_RESERVED_SHARED_MEMORY_PER_BLOCK),
      .L2Bytes = Ask(CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE),
      .MemoryBytes = MemoryBytes};
  if (const auto ClockKHz = optionalAttribute(Gpu, CU_DEVICE_ATTRIBUTE_CLOCK_RATE))
    Result.ClockMHz = *ClockKHz / 1e3;
  const auto MemoryKHz = optionalAttribute(Gpu, CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE);
  const auto BusBits = optionalAttribute(Gpu, CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH);
  if (MemoryKHz && BusBits) // Data moves on both edges of the clock.
    Result.TheoreticalDramGBs = 2 * *MemoryKHz * (*BusBits / 8) / 1e6;
  return Result;
}

Resources resourcesOf(CUfunction Function) {
  auto Ask = [&](CUfunction_attribute Which) -> unsigned {
    int Value = 0;
    GPUOPT_CU(cuFuncGetAttribute)(&Value, Which, Function);
    return Value;
  };
  return {.Registers = Ask(CU_FUNC_ATTRIBUTE_NUM_REGS),
          .StaticSharedBytes = Ask(CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES),
          .LocalBytes = Ask(CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES)};
}

std::optional<Region> findVariable(CUmodule Module, const std::string &Name) {
  CUdeviceptr Address = 0;
  size_t Bytes = 0;
  const CUresult Result =
      GPUOPT_CU_UNCHECKED(cuModuleGetGlobal)(&Address, &Bytes, Module, Name.c_str());
  if (Result == CUDA_ERROR_NOT_FOUND)
    return std::nullopt;
  if (Result != CUDA_SUCCESS)
    throw DriverError(Result, "cuModuleGetGlobal");
  return Region{.Address = Address, .Bytes = Bytes, .Symbol = Name};
}

static Note noGpuVisible() {
  if (const char *Visible = std::getenv("CUDA_VISIBLE_DEVICES"))
    return {"no-gpu", fmt::format("no GPU is visible, and CUDA_VISIBLE_DEVICES is '{}'. Unset it, "
                                  "or name a GPU that exists",
                                  Visible)};
  return {"no-gpu", "the NVIDIA driver finds no GPU. Use a machine, job or container that has one"};
}

std::optional<Note> whyNoGpu() {
  if (!hasDriver())
    return Note{"no-driver", "the NVIDIA driver (libcuda.so.1) is not installed. Install it, or "
                             "use a machine with an NVIDIA GPU"};
  const CUresult Started = GPUOPT_CU_UNCHECKED(cuInit)(0);
  if (Started == CUDA_ERROR_STUB_LIBRARY)
    return Note{"no-driver", "libcuda.so.1 is the toolkit's stub, not the NVIDIA driver. Take the "
                             "stubs folder out of LD_LIBRARY_PATH"};
  if (Started == CUDA_ERROR_NO_DEVICE || Started == CUDA_ERROR_INVALID_DEVICE)
    return noGpuVisible();
  if (Started != CUDA_SUCCESS)
    return Note{"no-driver", fmt::format("the NVIDIA driver does not start: {}. Check it with "
                                         "nvidia-smi",
                                         describe(Started))};
  int Count = 0;
  GPUOPT_CU_UNCHECKED(cuDeviceGetCount)(&Count);
  return Count > 0 ? std::nullopt : std::optional(noGpuVisible());
}

} // namespace gpuopt
