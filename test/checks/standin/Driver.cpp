// A driver whose GPU is the host. It runs the replay worker's kernels and those of Edits.cu, on
// memory that faults where the device's would.
#include "runtime/replay/kernels/Tools.cu" // NOLINT(bugprone-suspicious-include)
#include "test/checks/Edits.cu"            // NOLINT(bugprone-suspicious-include)

#include <cuda.h>
#include <dlfcn.h>
#include <sys/mman.h>

#include <array>
#include <chrono>
#include <csetjmp>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <functional>
#include <map>
#include <string>

constexpr int SharedBytes = 4096;
extern "C" {
U32 AllShared[SharedBytes / sizeof(U32)];
}

struct CUfunc_st {
  std::function<void(void **)> Run;
};
struct CUevent_st {
  std::chrono::steady_clock::time_point When;
};

namespace {

CUresult State = CUDA_SUCCESS;
sigjmp_buf AfterFault;

template <class... Types> CUfunc_st wrap(void (*Kernel)(Types...)) {
  return {[Kernel](void **Values) {
    std::apply(Kernel, std::tuple<Types...>{*static_cast<Types *>(*Values++)...});
  }};
}

CUresult launch(CUfunction Kernel, U32 Blocks, U32 Threads, void **Values) {
  std::signal(SIGSEGV, [](int) { siglongjmp(AfterFault, 1); });
  if (sigsetjmp(AfterFault, 1) != 0)
    State = CUDA_ERROR_ILLEGAL_ADDRESS;
  for (U64 I = 0; State == CUDA_SUCCESS && I < U64{Blocks} * Threads; ++I) {
    Running = {static_cast<U32>(I % Threads), static_cast<U32>(I / Threads), Threads, Blocks};
    Kernel->Run(Values);
  }
  std::signal(SIGSEGV, SIG_DFL);
  return CUDA_SUCCESS;
}

void *at(CUdeviceptr Address) { return reinterpret_cast<void *>(Address); }

template <class T, class Value> CUresult give(T *Place, Value Result) {
  *Place = Result;
  return CUDA_SUCCESS;
}

template <class Ignored> CUresult done(Ignored /*Result*/) { return CUDA_SUCCESS; }

} // namespace

#define SUCCEEDS(Name, ...)                                                                        \
  CUresult Name(__VA_ARGS__) { return CUDA_SUCCESS; }
#define TOOL(Name) {#Name, wrap(Name)}

SUCCEEDS(cuInit, unsigned)
SUCCEEDS(cuDeviceGetName, char *, int, CUdevice)
SUCCEEDS(cuDeviceGetUuid, CUuuid *, CUdevice)
SUCCEEDS(cuDeviceTotalMem, size_t *, CUdevice)
SUCCEEDS(cuDevicePrimaryCtxRetain, CUcontext *, CUdevice)
SUCCEEDS(cuCtxSetCurrent, CUcontext)
SUCCEEDS(cuCtxSetLimit, CUlimit, size_t)
SUCCEEDS(cuCtxGetLimit, size_t *, CUlimit)
SUCCEEDS(cuCtxResetPersistingL2Cache)
SUCCEEDS(cuFuncSetAttribute, CUfunction, CUfunction_attribute, int)
SUCCEEDS(cuModuleUnload, CUmodule)
SUCCEEDS(cuMemCreate, CUmemGenericAllocationHandle *, size_t, const CUmemAllocationProp *,
         unsigned long long)
SUCCEEDS(cuMemRelease, CUmemGenericAllocationHandle)
SUCCEEDS(cuMemSetAccess, CUdeviceptr, size_t, const CUmemAccessDesc *, size_t)
SUCCEEDS(cuMemFreeHost, void *)
SUCCEEDS(cuEventDestroy, CUevent)

CUresult cuDriverGetVersion(int *Version) { return give(Version, CUDA_VERSION); }
CUresult cuDeviceGetCount(int *Count) { return give(Count, 1); }
CUresult cuDeviceGet(CUdevice *Gpu, int /*Index*/) { return give(Gpu, 0); }
CUresult cuGetErrorName(CUresult /*Result*/, const char **Name) { return give(Name, "fault"); }
CUresult cuGetErrorString(CUresult /*Result*/, const char **Text) { return give(Text, "host"); }
CUresult cuStreamSynchronize(CUstream /*Stream*/) { return State; }

CUresult cuDeviceGetAttribute(int *Value, CUdevice_attribute Which, CUdevice /*Gpu*/) {
  return give(Value, Which == CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR      ? BlockThreads
                     : Which == CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN ? SharedBytes
                                                                                      : 1);
}

CUresult cuModuleLoadData(CUmodule *Module, const void * /*Image*/) {
  return give(Module, reinterpret_cast<CUmodule>(&State));
}

CUresult cuModuleGetFunction(CUfunction *Function, CUmodule /*Module*/, const char *Name) {
  static std::map<std::string, CUfunc_st> Known{
      TOOL(digest),     TOOL(digestUnordered), TOOL(survey),    TOOL(compare),
      TOOL(noteMoves),  TOOL(change),          TOOL(fillGuard), TOOL(inspectGuard),
      TOOL(soilShared), TOOL(transpose),       TOOL(gate),      TOOL(nothing)};
  if (!Known.contains(Name)) {
    void *Found = dlsym(dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD), Name);
    if (!Found)
      return CUDA_ERROR_NOT_FOUND;
    Known[Name] = wrap(reinterpret_cast<decltype(&scale)>(Found));
  }
  return give(Function, &Known[Name]);
}

CUresult cuFuncGetAttribute(int *Value, CUfunction_attribute /*Which*/, CUfunction /*Function*/) {
  return give(Value, 0);
}

/// All that are asked for are those of Edits.cu.
CUresult cuFuncGetParamInfo(CUfunction /*Function*/, size_t Index, size_t *Offset, size_t *Bytes) {
  constexpr std::array<size_t, 5> Offsets{0, 8, 16, 20, 24};
  if (Index + 1 >= Offsets.size())
    return CUDA_ERROR_INVALID_VALUE;
  *Offset = Offsets[Index];
  return give(Bytes, Offsets[Index + 1] - *Offset);
}

CUresult cuLaunchKernel(CUfunction Kernel, unsigned Blocks, unsigned, unsigned, unsigned Threads,
                        unsigned, unsigned, unsigned, CUstream, void **Values, void **) {
  return launch(Kernel, Blocks, Threads, Values);
}

CUresult cuLaunchKernelEx(const CUlaunchConfig *Shape, CUfunction Kernel, void **Values, void **) {
  return launch(Kernel, Shape->gridDimX, Shape->blockDimX, Values);
}

CUresult cuEventCreate(CUevent *Event, unsigned /*Flags*/) { return give(Event, new CUevent_st); }
CUresult cuEventRecord(CUevent Event, CUstream /*Stream*/) {
  return give(&Event->When, std::chrono::steady_clock::now());
}

#undef cuEventElapsedTime
extern "C" CUresult cuEventElapsedTime(float *Milliseconds, CUevent Start, CUevent Stop) {
  return give(Milliseconds,
              std::chrono::duration<float, std::milli>(Stop->When - Start->When).count());
}

CUresult cuMemGetInfo(size_t *Free, size_t *Total) { return give(Free, *Total = size_t{1} << 34); }
CUresult cuMemGetAllocationGranularity(size_t *Bytes, const CUmemAllocationProp *,
                                       CUmemAllocationGranularity_flags) {
  return give(Bytes, 1 << 16);
}
CUresult cuMemAlloc(CUdeviceptr *Address, size_t Bytes) {
  return give(Address, reinterpret_cast<CUdeviceptr>(std::malloc(Bytes)));
}
CUresult cuMemFree(CUdeviceptr Address) {
  std::free(at(Address));
  return CUDA_SUCCESS;
}
CUresult cuMemHostAlloc(void **Memory, size_t Bytes, unsigned /*Flags*/) {
  return give(Memory, std::malloc(Bytes));
}

CUresult cuMemAddressReserve(CUdeviceptr *Address, size_t Bytes, size_t, CUdeviceptr Wanted,
                             unsigned long long) {
  return give(Address, reinterpret_cast<CUdeviceptr>(
                           mmap(at(Wanted), Bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)));
}
CUresult cuMemAddressFree(CUdeviceptr Address, size_t Bytes) {
  return done(munmap(at(Address), Bytes));
}
CUresult cuMemMap(CUdeviceptr Address, size_t Bytes, size_t, CUmemGenericAllocationHandle,
                  unsigned long long) {
  return done(mprotect(at(Address), Bytes, PROT_READ | PROT_WRITE));
}
CUresult cuMemUnmap(CUdeviceptr Address, size_t Bytes) {
  return done(mprotect(at(Address), Bytes, PROT_NONE));
}

CUresult cuMemsetD8Async(CUdeviceptr To, unsigned char Value, size_t Bytes, CUstream /*Stream*/) {
  return done(std::memset(at(To), Value, Bytes));
}
CUresult cuMemcpyHtoD(CUdeviceptr To, const void *From, size_t Bytes) {
  return done(std::memcpy(at(To), From, Bytes));
}
CUresult cuMemcpyHtoDAsync(CUdeviceptr To, const void *From, size_t Bytes, CUstream /*Stream*/) {
  return done(std::memcpy(at(To), From, Bytes));
}
CUresult cuMemcpyDtoH(void *To, CUdeviceptr From, size_t Bytes) {
  return done(std::memcpy(To, at(From), Bytes));
}
CUresult cuMemcpyDtoDAsync(CUdeviceptr To, CUdeviceptr From, size_t Bytes, CUstream /*Stream*/) {
  return done(std::memcpy(at(To), at(From), Bytes));
}
