/// Stands in for both libcuda and libcupti, with host memory as device memory. It runs no kernel.
///
/// The STANDIN_* variables make it misbehave. It aborts where a real driver's user would be harmed.
#include "support/Cubin.h"
#include "support/Files.h"

#pragma GCC visibility push(default)
#include <cupti.h>
#if CUDA_VERSION < 13000 // It stands in for CUPTI 13, whichever toolkit builds it.
struct CUpti_SubscriberParams {
  size_t structSize;
  const char *subscriberName;
  char *oldSubscriberName;
  size_t oldSubscriberSize;
};
extern "C" CUptiResult cuptiSubscribe_v2(CUpti_SubscriberHandle *, CUpti_CallbackFunc, void *,
                                         CUpti_SubscriberParams *);
#endif
#pragma GCC visibility pop
#include <dlfcn.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstring>
#include <map>
#include <mutex>

namespace {

struct Module {
  std::string Image;
  gpuopt::CubinSymbols Symbols;
  std::map<std::string, std::array<char, 16>> Variables;
};

struct Function {
  Module *Home;
  std::string Name;
};

struct Block {
  size_t Bytes;
  CUmemorytype Type;
};

struct Array {
  CUDA_ARRAY3D_DESCRIPTOR Shape;
  bool IsFreed = false;
};

/// Room for either kind of record that is made here.
union Record {
  CUpti_ActivityKernel9 Kernel;
  CUpti_ActivityMemcpy5 Copy;
};

struct Node {
  CUDA_KERNEL_NODE_PARAMS Call;
  std::array<uint64_t, 2> Values;
  std::array<void *, 2> Pointers{Values.data(), &Values[1]};
  CUdeviceptr Freed = 0; ///< Set for a node that frees memory.
};

struct Machine {
  bool Initialised = false;
  CUpti_CallbackFunc Callback = nullptr;
  void *CallbackData = nullptr;
  std::set<std::pair<CUpti_CallbackDomain, CUpti_CallbackId>> Enabled;
  CUpti_BuffersCallbackRequestFunc Request = nullptr;
  CUpti_BuffersCallbackCompleteFunc Complete = nullptr;
  std::mutex Lock;
  std::vector<Record> Pending;
  std::atomic<bool> ReportedDrops = false;
  std::map<CUdeviceptr, Block> Blocks;
  uint64_t NowNs = 1000;
  uint32_t Correlation = 0;
  uint32_t Modules = 0;
  CUstream Capturing = nullptr;
  std::vector<Node *> Graph;
  CUtexObject Textures = 0;
  std::map<CUlimit, size_t> Limits;
  int CarveoutPercent = -1;
  CUstreamAttrValue Window{};
};

Machine &Gpu = *new Machine;
const auto Context = reinterpret_cast<CUcontext>(&Gpu);

long setting(const char *Name, long Default = 0) {
  const char *Value = std::getenv(Name);
  return Value ? std::strtol(Value, nullptr, 10) : Default;
}

void notify(CUpti_CallbackDomain Domain, CUpti_CallbackId Id, const void *Data) {
  if (Gpu.Enabled.contains({Domain, Id}))
    Gpu.Callback(Gpu.CallbackData, Domain, Id, Data);
}

template <class Parameters, class Body>
CUresult traced(CUpti_CallbackId Id, const Parameters &Given, Body Run) {
  CUresult Result = CUDA_SUCCESS;
  uint64_t Slot = 0;
  CUpti_CallbackData Site{CUPTI_API_ENTER, "", &Given, &Result,          nullptr,
                          Context,         1,  &Slot,  ++Gpu.Correlation};
  notify(CUPTI_CB_DOMAIN_DRIVER_API, Id, &Site);
  Result = Run(Site.correlationId);
  Site.callbackSite = CUPTI_API_EXIT;
  notify(CUPTI_CB_DOMAIN_DRIVER_API, Id, &Site);
  return Result;
}

#define TRACED(Name, ...)                                                                          \
  CUPTI_DRIVER_TRACE_CBID_##Name, Name##_params { __VA_ARGS__ }

uint32_t streamId(CUstream Stream) { return reinterpret_cast<uintptr_t>(Stream); }

void submit(const Record &Work) {
  const std::scoped_lock Held(Gpu.Lock);
  Gpu.Pending.push_back(Work);
}

/// Work.end holds the duration. Zero stands for a launch that CUPTI has no time for.
void runKernel(CUpti_ActivityKernel9 Work, uint32_t Correlation) {
  Work.correlationId = Correlation;
  if (Work.end != 0) {
    Work.start = Gpu.NowNs += setting("STANDIN_GAP_NS");
    Work.end = Gpu.NowNs += Work.end + setting("STANDIN_EXTRA_NS");
  }
  submit({.Kernel = Work});
}

CUresult launch(CUfunction Handle, const CUlaunchConfig &Config, void **Parameters, void **Extra,
                uint32_t Correlation, bool FromGraph = false) {
  if (Config.blockDimX > 1024)
    return CUDA_ERROR_INVALID_VALUE;
  CUpti_ActivityKernel9 Work{.kind = CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL};
  Work.end =
      Parameters ? *static_cast<uint64_t *>(Parameters[1]) : static_cast<uint64_t *>(Extra[1])[1];
  Work.name = reinterpret_cast<Function *>(Handle)->Name.c_str();
  Work.gridX = Config.gridDimX;
  Work.blockX = Config.blockDimX;
  Work.gridY = Work.gridZ = Work.blockY = Work.blockZ = 1;
  Work.graphId = FromGraph;
  if (Gpu.Capturing && Config.hStream == Gpu.Capturing)
    Gpu.Graph.push_back(new Node{{Handle, Config.gridDimX, 1, 1, Config.blockDimX, 1, 1},
                                 {*static_cast<uint64_t *>(Parameters[0]), Work.end}});
  else
    runKernel(Work, Correlation);
  return CUDA_SUCCESS;
}

CUresult allocate(void *Result, size_t Bytes, CUmemorytype Type) {
  void *Memory = std::calloc(Bytes, 1);
  std::memcpy(Result, static_cast<void *>(&Memory), sizeof(void *));
  Gpu.Blocks[reinterpret_cast<CUdeviceptr>(Memory)] = {Bytes, Type};
  return CUDA_SUCCESS;
}

void refuseDuringCapture() {
  if (Gpu.Capturing)
    std::abort();
}

template <class T, class U> CUresult answer(T *Into, U Value) {
  *Into = Value;
  return CUDA_SUCCESS;
}

template <class T, class U> CUptiResult cuptiAnswer(T *Into, U Value) {
  *Into = Value;
  return CUPTI_SUCCESS;
}

} // namespace

// NOLINTBEGIN(readability-identifier-naming)

CUresult cuInit(unsigned) {
  const char *Tool = std::getenv("CUDA_INJECTION64_PATH");
  if (void *Library = Tool && !Gpu.Initialised ? dlopen(Tool, RTLD_NOW) : nullptr)
    reinterpret_cast<int (*)()>(dlsym(Library, "InitializeInjection"))();
  Gpu.Initialised = true;
  return setting("STANDIN_NO_GPU") ? CUDA_ERROR_NO_DEVICE : CUDA_SUCCESS;
}

CUresult cuCtxGetCurrent(CUcontext *Current) {
  return Gpu.Initialised ? answer(Current, Context) : CUDA_ERROR_NOT_INITIALIZED;
}

CUresult cuGetErrorName(CUresult, const char **Name) { return answer(Name, "CUDA_ERROR"); }
CUresult cuGetErrorString(CUresult, const char **Text) { return answer(Text, "stand-in"); }
CUresult cuDriverGetVersion(int *Version) {
  return answer(Version, setting("STANDIN_DRIVER", 13000));
}
CUresult cuDeviceGetCount(int *Count) { return answer(Count, 1); }
CUresult cuCtxGetDevice(CUdevice *Device) { return answer(Device, 0); }
CUresult cuDeviceGetUuid(CUuuid *Uuid, CUdevice) {
  return answer(Uuid, CUuuid{{static_cast<char>(setting("STANDIN_GPU"))}});
}
CUresult cuDeviceTotalMem(size_t *Bytes, CUdevice) { return answer(Bytes, 1U << 30); }

CUresult cuDeviceGetName(char *Name, int Bytes, CUdevice) {
  std::strncpy(Name, "Stand-in GPU", Bytes);
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetAttribute(int *Value, CUdevice_attribute Which, CUdevice) {
  if (Which == CU_DEVICE_ATTRIBUTE_MPS_ENABLED)
    return answer(Value, setting("STANDIN_MPS"));
  return answer(Value, Which == CU_DEVICE_ATTRIBUTE_COMPUTE_MODE ? setting("STANDIN_MODE") : 1);
}

CUresult cuModuleLoad(CUmodule *Handle, const char *File) {
  return traced(TRACED(cuModuleLoad, Handle, File), [&](uint32_t) {
    auto *Loaded = new Module{gpuopt::readFile(File)};
    Loaded->Symbols = gpuopt::readCubinSymbols(Loaded->Image);
    CUpti_ModuleResourceData Code{++Gpu.Modules, Loaded->Image.size(), Loaded->Image.data()};
    const CUpti_ResourceData Data{.context = Context, .resourceDescriptor = &Code};
    notify(CUPTI_CB_DOMAIN_RESOURCE, CUPTI_CBID_RESOURCE_MODULE_LOADED, &Data);
    return answer(Handle, reinterpret_cast<CUmodule>(Loaded));
  });
}

CUresult cuModuleGetFunction(CUfunction *Found, CUmodule Handle, const char *Name) {
  return answer(
      Found, reinterpret_cast<CUfunction>(new Function{reinterpret_cast<Module *>(Handle), Name}));
}

CUresult cuModuleGetFunctionCount(unsigned *Count, CUmodule Handle) {
  return answer(Count, reinterpret_cast<Module *>(Handle)->Symbols.Kernels.size());
}

CUresult cuModuleGetGlobal(CUdeviceptr *Address, size_t *Bytes, CUmodule Handle, const char *Name) {
  auto &Variable = reinterpret_cast<Module *>(Handle)->Variables[Name];
  *Address = reinterpret_cast<CUdeviceptr>(Variable.data());
  return answer(Bytes, Variable.size());
}

CUresult cuFuncGetModule(CUmodule *Home, CUfunction Handle) {
  return answer(Home, reinterpret_cast<CUmodule>(reinterpret_cast<Function *>(Handle)->Home));
}

CUresult cuFuncGetName(const char **Name, CUfunction Handle) {
  return answer(Name, reinterpret_cast<Function *>(Handle)->Name.c_str());
}

CUresult cuFuncGetAttribute(int *Value, CUfunction_attribute Which, CUfunction) {
  if (Which == CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT)
    return answer(Value, Gpu.CarveoutPercent);
  return answer(Value, Which == CU_FUNC_ATTRIBUTE_NUM_REGS ? 24 : 0);
}

CUresult cuFuncSetAttribute(CUfunction, CUfunction_attribute, int Value) {
  return answer(&Gpu.CarveoutPercent, Value);
}
CUresult cuFuncSetCacheConfig(CUfunction Handle, CUfunc_cache Wanted) {
  return traced(TRACED(cuFuncSetCacheConfig, Handle, Wanted), [](auto) { return CUDA_SUCCESS; });
}
CUresult cuCtxGetCacheConfig(CUfunc_cache *) { return CUDA_SUCCESS; }
CUresult cuCtxSetLimit(CUlimit Which, size_t Value) { return answer(&Gpu.Limits[Which], Value); }
CUresult cuCtxGetLimit(size_t *Value, CUlimit Which) {
  return Gpu.Limits.contains(Which) ? answer(Value, Gpu.Limits[Which])
                                    : CUDA_ERROR_UNSUPPORTED_LIMIT;
}
CUresult cuStreamSetAttribute(CUstream, CUstreamAttrID, const CUstreamAttrValue *Value) {
  return answer(&Gpu.Window, *Value);
}
CUresult cuStreamGetAttribute(CUstream, CUstreamAttrID, CUstreamAttrValue *Value) {
  return answer(Value, Gpu.Window);
}
CUresult cuStreamSynchronize(CUstream Stream) {
  return traced(TRACED(cuStreamSynchronize, Stream), [](auto) { return CUDA_SUCCESS; });
}

CUresult cuFuncGetParamInfo(CUfunction, size_t Index, size_t *Offset, size_t *Bytes) {
  *Offset = 8 * Index;
  return Index < 2 ? answer(Bytes, 8) : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuMemAlloc(CUdeviceptr *Address, size_t Bytes) {
  return traced(TRACED(cuMemAlloc_v2, Address, Bytes),
                [&](uint32_t) { return allocate(Address, Bytes, CU_MEMORYTYPE_DEVICE); });
}

CUresult cuMemHostAlloc(void **Address, size_t Bytes, unsigned Flags) {
  return traced(TRACED(cuMemHostAlloc, Address, Bytes, Flags),
                [&](uint32_t) { return allocate(Address, Bytes, CU_MEMORYTYPE_HOST); });
}

CUresult cuMemFree(CUdeviceptr Address) {
  return traced(TRACED(cuMemFree_v2, Address), [&](uint32_t) {
    Gpu.Blocks.erase(Address);
    return CUDA_SUCCESS;
  });
}

CUresult cuTexObjectCreate(CUtexObject *Texture, const CUDA_RESOURCE_DESC *Source,
                           const CUDA_TEXTURE_DESC *How, const CUDA_RESOURCE_VIEW_DESC *View) {
  return traced(TRACED(cuTexObjectCreate, Texture, Source, How, View),
                [&](uint32_t) { return answer(Texture, ++Gpu.Textures); });
}

CUresult cuArray3DCreate(CUarray *Made, const CUDA_ARRAY3D_DESCRIPTOR *Shape) {
  return traced(TRACED(cuArray3DCreate_v2, Made, Shape), [&](uint32_t) {
    return answer(Made, reinterpret_cast<CUarray>(new Array{*Shape}));
  });
}

CUresult cuArrayDestroy(CUarray Handle) {
  return traced(TRACED(cuArrayDestroy, Handle), [&](uint32_t) {
    return answer(&reinterpret_cast<Array *>(Handle)->IsFreed, true);
  });
}

CUresult cuArray3DGetDescriptor(CUDA_ARRAY3D_DESCRIPTOR *Shape, CUarray Handle) {
  if (reinterpret_cast<Array *>(Handle)->IsFreed)
    std::abort();
  return answer(Shape, reinterpret_cast<Array *>(Handle)->Shape);
}

/// Each byte of an array is the sum of its row and ten times its slice.
CUresult cuMemcpy3DAsync(const CUDA_MEMCPY3D *Copy, CUstream) {
  for (size_t Row = 0; Row < Copy->Height; ++Row)
    std::memset(static_cast<char *>(Copy->dstHost) + Row * Copy->dstPitch,
                static_cast<int>(Copy->srcY + Row + 10 * Copy->srcZ), Copy->WidthInBytes);
  return CUDA_SUCCESS;
}

CUresult cuMemcpyHtoD(CUdeviceptr, const void *, size_t Bytes) {
  submit({.Copy = {.kind = CUPTI_ACTIVITY_KIND_MEMCPY,
                   .copyKind = CUPTI_ACTIVITY_MEMCPY_KIND_HTOD,
                   .srcKind = CUPTI_ACTIVITY_MEMORY_KIND_PAGEABLE,
                   .bytes = Bytes,
                   .start = Gpu.NowNs,
                   .end = Gpu.NowNs += 4'000'000}});
  return CUDA_SUCCESS;
}

CUresult cuPointerGetAttributes(unsigned Count, CUpointer_attribute *Which, void **Into,
                                CUdeviceptr Pointer) {
  for (const auto &[Start, Found] : Gpu.Blocks) {
    for (unsigned I = 0; I < Count && Pointer - Start < Found.Bytes; ++I) {
      if (Which[I] == CU_POINTER_ATTRIBUTE_MEMORY_TYPE)
        answer(static_cast<unsigned *>(Into[I]), Found.Type);
      else if (Which[I] == CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL)
        answer(static_cast<int *>(Into[I]), setting("STANDIN_OWNER"));
      else if (Which[I] == CU_POINTER_ATTRIBUTE_MAPPED)
        answer(static_cast<unsigned *>(Into[I]), 1);
      else if (Which[I] == CU_POINTER_ATTRIBUTE_RANGE_START_ADDR)
        answer(static_cast<CUdeviceptr *>(Into[I]), Start);
      else if (Which[I] == CU_POINTER_ATTRIBUTE_RANGE_SIZE)
        answer(static_cast<size_t *>(Into[I]), Found.Bytes);
      else if (Which[I] == CU_POINTER_ATTRIBUTE_HOST_POINTER && Found.Type == CU_MEMORYTYPE_HOST)
        answer(static_cast<CUdeviceptr *>(Into[I]), Pointer);
    }
  }
  return CUDA_SUCCESS;
}

CUresult cuMemcpyAsync(CUdeviceptr To, CUdeviceptr From, size_t Bytes, CUstream Stream) {
  refuseDuringCapture();
  std::memcpy(reinterpret_cast<void *>(To), reinterpret_cast<void *>(From), Bytes);
  Gpu.NowNs += 2000;
  submit({.Copy = {.kind = CUPTI_ACTIVITY_KIND_MEMCPY,
                   .bytes = Bytes,
                   .start = Gpu.NowNs - 2000,
                   .end = Gpu.NowNs,
                   .streamId = streamId(Stream)}});
  return CUDA_SUCCESS;
}

CUresult cuStreamCreate(CUstream *Stream, unsigned) {
  static uintptr_t Last = 10;
  return answer(Stream, reinterpret_cast<CUstream>(++Last));
}

CUresult cuStreamQuery(CUstream) { return CUDA_SUCCESS; }
CUresult cuEventCreate(CUevent *Event, unsigned) { return answer(Event, nullptr); }
CUresult cuEventDestroy(CUevent) { return CUDA_SUCCESS; }
CUresult cuThreadExchangeStreamCaptureMode(CUstreamCaptureMode *) { return CUDA_SUCCESS; }
CUresult cuEventQuery(CUevent) { return static_cast<CUresult>(setting("STANDIN_EVENT_STATE")); }

CUresult cuEventRecord(CUevent, CUstream) {
  refuseDuringCapture();
  return CUDA_SUCCESS;
}

CUresult cuStreamIsCapturing(CUstream Stream, CUstreamCaptureStatus *Status) {
  return answer(Status, Stream && Stream == Gpu.Capturing ? CU_STREAM_CAPTURE_STATUS_ACTIVE
                                                          : CU_STREAM_CAPTURE_STATUS_NONE);
}

CUresult cuStreamBeginCapture(CUstream Stream, CUstreamCaptureMode Mode) {
  return traced(TRACED(cuStreamBeginCapture_v2, Stream, Mode),
                [&](uint32_t) { return answer(&Gpu.Capturing, Stream); });
}

CUresult cuStreamEndCapture(CUstream Stream, CUgraph *Graph) {
  return traced(TRACED(cuStreamEndCapture, Stream, Graph),
                [&](uint32_t) { return answer(&Gpu.Capturing, nullptr); });
}

CUresult cuGraphInstantiate(CUgraphExec *Made, CUgraph Graph, unsigned long long Flags) {
  return traced(TRACED(cuGraphInstantiateWithFlags, Made, Graph, Flags),
                [&](uint32_t) { return answer(Made, nullptr); });
}

CUresult cuGraphAddMemFreeNode(CUgraphNode *, CUgraph, const CUgraphNode *, size_t,
                               CUdeviceptr Address) {
  Gpu.Graph.push_back(new Node{.Freed = Address});
  return CUDA_SUCCESS;
}

CUresult cuGraphGetNodes(CUgraph, CUgraphNode *Nodes, size_t *Count) {
  if (Nodes)
    std::ranges::copy(Gpu.Graph, reinterpret_cast<Node **>(Nodes));
  return answer(Count, Gpu.Graph.size());
}

CUresult cuGraphNodeGetType(CUgraphNode Handle, CUgraphNodeType *Type) {
  return answer(Type, reinterpret_cast<Node *>(Handle)->Freed ? CU_GRAPH_NODE_TYPE_MEM_FREE
                                                              : CU_GRAPH_NODE_TYPE_KERNEL);
}

CUresult cuGraphMemFreeNodeGetParams(CUgraphNode Handle, CUdeviceptr *Address) {
  return answer(Address, reinterpret_cast<Node *>(Handle)->Freed);
}

CUresult cuGraphKernelNodeGetParams(CUgraphNode Handle, CUDA_KERNEL_NODE_PARAMS *Call) {
  *Call = reinterpret_cast<Node *>(Handle)->Call;
  return answer(&Call->kernelParams, reinterpret_cast<Node *>(Handle)->Pointers.data());
}

CUresult cuGraphKernelNodeGetAttribute(CUgraphNode, CUkernelNodeAttrID, CUkernelNodeAttrValue *) {
  return CUDA_ERROR_INVALID_VALUE;
}

CUresult cuGraphExecKernelNodeSetParams(CUgraphExec Graph, CUgraphNode Handle,
                                        const CUDA_KERNEL_NODE_PARAMS *Call) {
  return traced(TRACED(cuGraphExecKernelNodeSetParams_v2, Graph, Handle, Call),
                [&](uint32_t) { return answer(&reinterpret_cast<Node *>(Handle)->Call, *Call); });
}

CUresult cuGraphLaunch(CUgraphExec Graph, CUstream Stream) {
  return traced(TRACED(cuGraphLaunch, Graph, Stream), [&](uint32_t Correlation) {
    for (Node *Each : Gpu.Graph)
      if (const auto &Call = Each->Call; Call.func)
        launch(Call.func, {Call.gridDimX, 1, 1, Call.blockDimX}, Each->Pointers.data(), nullptr,
               Correlation, true);
      else
        std::memset(reinterpret_cast<void *>(Each->Freed), '!', Gpu.Blocks.at(Each->Freed).Bytes);
    return CUDA_SUCCESS;
  });
}

CUresult cuLaunchKernel(CUfunction Handle, unsigned GridX, unsigned GridY, unsigned GridZ,
                        unsigned BlockX, unsigned BlockY, unsigned BlockZ, unsigned Shared,
                        CUstream Stream, void **Parameters, void **Extra) {
  const CUlaunchConfig Config{GridX, GridY, GridZ, BlockX, BlockY, BlockZ, Shared, Stream};
  return traced(TRACED(cuLaunchKernel, Handle, GridX, GridY, GridZ, BlockX, BlockY, BlockZ, Shared,
                       Stream, Parameters, Extra),
                [&](uint32_t Id) { return launch(Handle, Config, Parameters, Extra, Id); });
}

CUresult cuLaunchKernelEx(const CUlaunchConfig *Config, CUfunction Handle, void **Parameters,
                          void **Extra) {
  return traced(TRACED(cuLaunchKernelEx, Config, Handle, Parameters, Extra),
                [&](uint32_t Id) { return launch(Handle, *Config, Parameters, Extra, Id); });
}

CUptiResult cuptiGetVersion(uint32_t *Version) { return cuptiAnswer(Version, 130001); }
CUptiResult cuptiGetResultString(CUptiResult, const char **Text) {
  return cuptiAnswer(Text, "CUPTI_ERROR");
}
CUptiResult cuptiGetTimestamp(uint64_t *Ns) { return cuptiAnswer(Ns, Gpu.NowNs); }
CUptiResult cuptiGetDeviceId(CUcontext, uint32_t *Id) { return cuptiAnswer(Id, 0); }
CUptiResult cuptiGetContextId(CUcontext, uint32_t *Id) { return cuptiAnswer(Id, 0); }
CUptiResult cuptiGetStreamIdEx(CUcontext, CUstream Stream, uint8_t, uint32_t *Id) {
  return cuptiAnswer(Id, streamId(Stream));
}
CUptiResult cuptiActivityEnable(CUpti_ActivityKind) { return CUPTI_SUCCESS; }

CUptiResult cuptiSubscribe_v2(CUpti_SubscriberHandle *, CUpti_CallbackFunc Callback, void *Data,
                              CUpti_SubscriberParams *Names) {
  if (setting("STANDIN_DRIVER", 13000) < 13000 || setting("STANDIN_NO_GPU"))
    return CUPTI_ERROR_NOT_INITIALIZED;
  if (const char *Holder = std::getenv("STANDIN_HOLDER")) {
    std::strncpy(Names->oldSubscriberName, Holder, Names->oldSubscriberSize);
    return CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED;
  }
  Gpu.CallbackData = Data;
  return cuptiAnswer(&Gpu.Callback, Callback);
}

CUptiResult cuptiEnableCallback(uint32_t, CUpti_SubscriberHandle, CUpti_CallbackDomain Domain,
                                CUpti_CallbackId Id) {
  Gpu.Enabled.emplace(Domain, Id);
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityRegisterCallbacks(CUpti_BuffersCallbackRequestFunc Request,
                                           CUpti_BuffersCallbackCompleteFunc Complete) {
  Gpu.Request = Request;
  return cuptiAnswer(&Gpu.Complete, Complete);
}

CUptiResult cuptiActivityFlushAll(uint32_t) {
  const std::scoped_lock Held(Gpu.Lock);
  for (size_t Done = 0; Done < Gpu.Pending.size();) {
    uint8_t *Buffer = nullptr;
    size_t Bytes = 0;
    size_t Most = 0;
    Gpu.Request(&Buffer, &Bytes, &Most);
    const size_t Count = std::min(Bytes / sizeof(Record), Gpu.Pending.size() - Done);
    std::memcpy(Buffer, &Gpu.Pending[Done], Count * sizeof(Record));
    Gpu.Complete(nullptr, 0, Buffer, Bytes, Count * sizeof(Record));
    Done += Count;
  }
  Gpu.Pending.clear();
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityGetNextRecord(uint8_t *Buffer, size_t Bytes, CUpti_Activity **At) {
  uint8_t *Next = *At ? reinterpret_cast<uint8_t *>(*At) + sizeof(Record) : Buffer;
  return Next < Buffer + Bytes ? cuptiAnswer(At, reinterpret_cast<CUpti_Activity *>(Next))
                               : CUPTI_ERROR_MAX_LIMIT_REACHED;
}

CUptiResult cuptiActivityGetNumDroppedRecords(CUcontext, uint32_t, size_t *Count) {
  return cuptiAnswer(Count, Gpu.ReportedDrops.exchange(true) ? 0 : setting("STANDIN_DROPPED"));
}

// NOLINTEND(readability-identifier-naming)
