/// A CUDA program for the stand-in driver: `program RECORDER SCENE`. It registers a unit with
/// RECORDER as a plugin-built program does, unless that is "-". It prints "done" and returns 3.
#include "model/Cluster.h"
#include "runtime/cuda/Cupti.h"
#include "support/Files.h"

#include <cupti_activity.h>
#include <dlfcn.h>
#include <nvtx3/nvToolsExt.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <clocale>
#include <csignal>
#include <cstring>
#include <map>
#include <thread>

using namespace gpuopt;

namespace {

constexpr const char *Scale = "_Z5scalePvm";
constexpr const char *Shift = "_ZN2ns5shiftIfEEvPvm";

std::string Recorder;
CUmodule First = nullptr;

template <class Function> Function *recorderFunction(const char *Name) {
  return reinterpret_cast<Function *>(dlsym(dlopen(Recorder.c_str(), RTLD_NOW), Name));
}

void registerUnit(const char *Bytes) {
  if (Recorder != "-")
    recorderFunction<void(const char *, uint64_t)>("gpuopt_register_unit")(Bytes, strlen(Bytes));
}

CUmodule load(const char *Name) {
  CUmodule Module = nullptr;
  GPUOPT_CU(cuModuleLoad)(&Module, (Path(STANDIN_DIR) / Name).c_str());
  return Module;
}

void start() {
  GPUOPT_CU(cuInit)(0);
  First = load("first.cubin");
}

CUfunction function(const char *Name, CUmodule Module = First) {
  CUfunction Function = nullptr;
  GPUOPT_CU(cuModuleGetFunction)(&Function, Module, Name);
  return Function;
}

CUdeviceptr filled(size_t Bytes, char Letter) {
  CUdeviceptr Address = 0;
  GPUOPT_CU(cuMemAlloc)(&Address, Bytes);
  std::memset(reinterpret_cast<void *>(Address), Letter, Bytes);
  return Address;
}

void poke(CUdeviceptr At, CUdeviceptr Value) { *reinterpret_cast<CUdeviceptr *>(At) = Value; }

CUresult launch(CUfunction Function, CUdeviceptr Data, uint64_t Ns, unsigned Blocks = 8,
                CUstream Stream = nullptr, unsigned Threads = 32) {
  void *Arguments[] = {&Data, &Ns};
  return GPUOPT_CU_UNCHECKED(cuLaunchKernel)(Function, Blocks, 1, 1, Threads, 1, 1, 0, Stream,
                                             Arguments, nullptr);
}

void flush() { GPUOPT_CUPTI(cuptiActivityFlushAll)(0); }

void plain() {
  start();
  const CUdeviceptr Data = filled(64, 'a');
  GPUOPT_CU(cuMemcpyAsync)(Data, filled(64, 'b'), 64, nullptr);
  for (const uint64_t Ns : {3000, 1000, 8000})
    launch(function(Scale), Data, Ns);
  launch(function(Shift), Data, 5000);
  launch(function(Scale), Data, 20000, 16);
}

void pointers() {
  start();
  const CUdeviceptr Outer = filled(32, 'o'), Middle = filled(40, 'm'), Freed = filled(72, 'f');
  filled(80, 'u');
  void *Pinned = nullptr;
  GPUOPT_CU(cuMemHostAlloc)(&Pinned, 56, 0);
  poke(Outer + 8, Middle + 16);
  poke(Outer + 16, Freed);
  poke(Middle, filled(48, 'i'));
  poke(Middle + 8, Outer);
  CUdeviceptr Table = 0;
  size_t Bytes = 0;
  GPUOPT_CU(cuModuleGetGlobal)(&Table, &Bytes, First, "table");
  poke(Table, reinterpret_cast<CUdeviceptr>(Pinned));
  GPUOPT_CU(cuMemFree)(Freed);
  launch(function(Scale), Outer + 24, 1000);
}

void large() {
  start();
  const CUdeviceptr Data = filled(9 << 20, 'x');
  std::memset(reinterpret_cast<char *>(Data) + (4 << 20), 0, 4 << 20);
  launch(function(Scale), Data, 1000);
  launch(function(Shift), Data, 1000);
  poke(Data + (9 << 20) - 8, 1);
  launch(function(Scale), Data, 1000, 800);
}

void largeAndPinned() {
  start();
  void *Pinned = nullptr;
  GPUOPT_CU(cuMemHostAlloc)(&Pinned, 56, 0);
  launch(function(Scale, load("second.cubin")), filled(9 << 20, 'x'), 1000);
}

void largeAndThreaded() {
  start();
  std::thread([] { filled(8, 't'); }).join();
  launch(function(Scale), filled(9 << 20, 'x'), 1000);
}

void labelled() {
  start();
  uint64_t Number = 0;
  recorderFunction<void(const char *, uint32_t, uint64_t *)>("kokkosp_begin_parallel_for")(
      "row sums", 0, &Number);
  launch(function(Shift), 0, 1000);
  recorderFunction<void(uint64_t)>("kokkosp_end_parallel_for")(Number);
  launch(function(Scale), 0, 1000);
}

void namesakes() {
  start();
  CUmodule Second = load("second.cubin");
  launch(function(Scale, Second), 0, 7000);
  launch(function(Scale), 0, 1000);
  launch(function(Scale), 0, 1000);
}

void extended() {
  start();
  std::array<uint64_t, 2> Packed{filled(64, 'a'), 1000};
  size_t Bytes = sizeof Packed;
  void *Extra[] = {CU_LAUNCH_PARAM_BUFFER_POINTER, Packed.data(), CU_LAUNCH_PARAM_BUFFER_SIZE,
                   &Bytes, CU_LAUNCH_PARAM_END};
  std::array<CUlaunchAttribute, 2> Attributes{};
  Attributes[0].id = CU_LAUNCH_ATTRIBUTE_COOPERATIVE;
  Attributes[0].value.cooperative = 1;
  Attributes[1].id = CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION;
  Attributes[1].value.clusterDim = {2, 1, 1};
  const CUlaunchConfig Config{8, 1, 1, 32, 1, 1, 0, nullptr, Attributes.data(), 2};
  GPUOPT_CU(cuLaunchKernelEx)(&Config, function(Scale), nullptr, Extra);
}

/// Makes a graph of the launches that Body queues.
template <class Function> CUstream captureGraph(Function Body) {
  CUstream Stream = nullptr;
  CUgraph Graph = nullptr;
  GPUOPT_CU(cuStreamCreate)(&Stream, 0);
  GPUOPT_CU(cuStreamBeginCapture)(Stream, CU_STREAM_CAPTURE_MODE_GLOBAL);
  Body(Stream);
  GPUOPT_CU(cuStreamEndCapture)(Stream, &Graph);
  CUgraphExec Executable = nullptr;
  GPUOPT_CU(cuGraphInstantiate)(&Executable, Graph, 0);
  return Stream;
}

void graph() {
  start();
  CUstream Stream = captureGraph([](CUstream Captured) {
    launch(function(Shift), filled(24, 'g'), 4000, 8, Captured);
    launch(function(Scale), 0, 1000);
    launch(function(Shift), filled(32, 'h'), 9000, 64, Captured);
  });
  GPUOPT_CU(cuGraphLaunch)(nullptr, Stream);
  GPUOPT_CU(cuGraphLaunch)(nullptr, Stream);
  launch(function(Scale), 0, 1000);
}

void changedGraph() {
  start();
  CUdeviceptr Data = filled(40, 'n');
  CUstream Stream = captureGraph([&](CUstream Captured) {
    launch(function(Shift), filled(24, 'o'), 4000, 8, Captured);
    GPUOPT_CU(cuGraphAddMemFreeNode)(nullptr, nullptr, nullptr, 0, Data);
  });
  std::array<CUgraphNode, 2> Nodes{};
  size_t Count = Nodes.size();
  GPUOPT_CU(cuGraphGetNodes)(nullptr, Nodes.data(), &Count);
  void *Arguments[] = {&Data, &Count};
  const CUDA_KERNEL_NODE_PARAMS Call{function(Scale), 5, 1, 1, 32, 1, 1, 0, Arguments};
  GPUOPT_CU(cuGraphExecKernelNodeSetParams)(nullptr, Nodes[0], &Call);
  GPUOPT_CU(cuGraphLaunch)(nullptr, Stream);
}

/// Launch N has N blocks.
void ranges() {
  nvtxRangePushA("main");
  start();
  unsigned Blocks = 0;
  const auto Next = [&] { launch(function(Scale), 0, 1000, ++Blocks); };
  Next();
  nvtxRangePushW(L"\u00e9tape");
  Next();
  nvtxDomainHandle_t Domain = nvtxDomainCreateA("physics");
  nvtxEventAttributes_t Event{NVTX_VERSION, NVTX_EVENT_ATTRIB_STRUCT_SIZE};
  Event.messageType = NVTX_MESSAGE_TYPE_REGISTERED;
  Event.message.registered = nvtxDomainRegisterStringA(Domain, "in/out");
  nvtxDomainRangePushEx(Domain, &Event);
  nvtxRangePop();
  Next();
  nvtxDomainRangePop(Domain);
  nvtxRangeId_t Late = 0;
  std::thread([&] {
    Late = nvtxRangeStartA("late");
    nvtxRangePushA("elsewhere");
  }).join();
  nvtxRangePop();
  Next();
  nvtxRangeEnd(Late);
  Next();
}

void chatty() {
  setenv("STANDIN_GAP_NS", "4000", 1);
  start();
  GPUOPT_CU(cuMemcpyHtoD)(0, nullptr, 4 << 20);
  for (unsigned Count = 0; Count < 1000; ++Count)
    launch(function(Shift), 0, 2000);
}

void ranked() {
  const unsigned Rank = clusterTask().value().Rank;
  setenv("STANDIN_GPU", std::to_string(Rank).c_str(), 1);
  start();
  launch(function(Scale), filled(64, 'r'), Rank == 0 ? 100'000 : 300'000);
}

void longName() {
  start();
  launch(function(("_Z500000" + std::string(500'000, 'k') + "v").c_str()), 0, 1000);
}

void decimalCommas() {
  if (!std::setlocale(LC_ALL, "") || *std::localeconv()->decimal_point != ',')
    std::abort();
  plain();
}

void slowingDown() {
  start();
  for (unsigned Ordinal = 1; Ordinal <= 100; ++Ordinal) {
    setenv("STANDIN_EXTRA_NS", Ordinal < 10 ? "0" : "80000", 1);
    launch(function(Scale), 0, 10000);
    flush();
  }
}

void converging() {
  start();
  for (unsigned Ordinal = 1; Ordinal <= 20; ++Ordinal)
    launch(function(Scale), 0, Ordinal < 5 ? 90000 : 2000);
}

void movingPointer() {
  start();
  for (unsigned Count = 0; Count < 10; ++Count)
    launch(function(Scale), 0x7f00'0000'0000 + 256 * Count, 1000);
}

void configured() {
  start();
  const CUdeviceptr Data = filled(64, 'a');
  CUfunction Function = function(Scale);
  CUstreamAttrValue Value{};
  Value.accessPolicyWindow = {reinterpret_cast<void *>(Data), 32, 0.5,
                              CU_ACCESS_PROPERTY_PERSISTING, CU_ACCESS_PROPERTY_STREAMING};
  GPUOPT_CU(cuStreamSetAttribute)(nullptr, CU_STREAM_ATTRIBUTE_ACCESS_POLICY_WINDOW, &Value);
  GPUOPT_CU(cuCtxSetLimit)(CU_LIMIT_MALLOC_HEAP_SIZE, 256 << 20);
  GPUOPT_CU(cuCtxSetLimit)(CU_LIMIT_STACK_SIZE, 12 << 10);
  GPUOPT_CU(cuFuncSetAttribute)(Function, CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT, 25);
  GPUOPT_CU(cuFuncSetCacheConfig)(Function, CU_FUNC_CACHE_PREFER_L1);
  launch(Function, Data, 1000);
}

/// Shift runs once, and then Scale takes longer. Each has 5 MB of its own.
void coldThenHot() {
  start();
  launch(function(Shift), filled(5 << 20, 'c'), 10000);
  const CUdeviceptr Data = filled(5 << 20, 'h');
  for (unsigned Count = 0; Count < 3; ++Count)
    launch(function(Scale), Data, std::stoul(std::getenv("HOT_NS")));
}

void endAtOnce() {
  plain();
  GPUOPT_CU(cuStreamSynchronize)(nullptr);
  _exit(5);
}

void forking() {
  auto InChild = [](void (*Body)()) {
    if (fork() == 0) {
      Body();
      std::exit(0);
    }
    wait(nullptr);
  };
  InChild([] {});
  InChild(plain);
  plain();
  InChild([] {});
}

/// Waits for the recorder's own thread to write the timeline.
void endAbruptly() {
  plain();
  const Path Processes = "gpuopt-out/processes";
  const Path Timeline = std::filesystem::directory_iterator(Processes)->path() / "timeline.bin";
  alarm(60);
  while (std::filesystem::file_size(Timeline) < 6 * 56)
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
  const int Signal = std::stoi(std::getenv("STANDIN_SIGNAL"));
  const rlimit NoCore{};
  setrlimit(RLIMIT_CORE, &NoCore);
  raise(Signal);
  _exit(5);
}

void units() {
  static constexpr const char *Gone = "unloaded unit";
  registerUnit(Gone);
  recorderFunction<void(const char *)>("gpuopt_unregister_unit")(Gone);
  if (chdir("/") == 0)
    plain();
  registerUnit("later unit");
  if (std::getenv("CUDA_INJECTION64_PATH"))
    std::abort();
}

CUtexObject textureOf(const CUDA_RESOURCE_DESC &Source) {
  const CUDA_TEXTURE_DESC How{};
  CUtexObject Texture = 0;
  GPUOPT_CU(cuTexObjectCreate)(&Texture, &Source, &How, nullptr);
  return Texture;
}

CUDA_RESOURCE_DESC arrayOf(const CUDA_ARRAY3D_DESCRIPTOR &Shape) {
  CUDA_RESOURCE_DESC Source{CU_RESOURCE_TYPE_ARRAY};
  GPUOPT_CU(cuArray3DCreate)(&Source.res.array.hArray, &Shape);
  return Source;
}

void textures() {
  start();
  textureOf(arrayOf({9, 9, 9, CU_AD_FORMAT_FLOAT, 1}));
  const CUDA_RESOURCE_DESC Volume = arrayOf({1 << 18, 5, 2, CU_AD_FORMAT_HALF, 2});
  CUDA_RESOURCE_DESC Linear{CU_RESOURCE_TYPE_LINEAR};
  Linear.res.linear.devPtr = filled(48, 'l');
  const CUdeviceptr Table = filled(32, 't');
  poke(Table, textureOf(Volume));
  poke(Table + 8, textureOf(Volume));
  poke(Table + 16, textureOf(Linear));
  launch(function(Scale), Table, 1000);
  GPUOPT_CU(cuArrayDestroy)(Volume.res.array.hArray);
  launch(function(Shift), 2, 1000);
}

void refused() {
  start();
  launch(function(Scale), 0, 1000, 8, nullptr, 2000);
  launch(function(Scale), 0, 1000);
}

void untimed() {
  start();
  launch(function(Scale), 0, 6000);
  launch(function(Scale), 0, 0);
}

void smallFiles() {
  const rlimit Limit{1 << 20, 1 << 20};
  setrlimit(RLIMIT_FSIZE, &Limit);
  large();
}

void keepsErrno() {
  start();
  CUfunction Function = function(Scale);
  errno = EDOM;
  launch(Function, 0, 1000);
  if (errno != EDOM)
    std::abort();
}

void closedPipe() {
  std::array<int, 2> Ends{};
  if (pipe(Ends.data()) != 0 || close(Ends[0]) != 0 || dup2(Ends[1], STDERR_FILENO) < 0)
    std::abort();
}

} // namespace

int main(int, char **Words) {
  const std::map<std::string, void (*)()> Scenes{{"idle", start},
                                                 {"plain", plain},
                                                 {"late", plain},
                                                 {"pointers", pointers},
                                                 {"large", large},
                                                 {"namesakes", namesakes},
                                                 {"extended", extended},
                                                 {"graph", graph},
                                                 {"slowing-down", slowingDown},
                                                 {"converging", converging},
                                                 {"forking", forking},
                                                 {"labelled", labelled},
                                                 {"large-and-pinned", largeAndPinned},
                                                 {"large-and-threaded", largeAndThreaded},
                                                 {"moving-pointer", movingPointer},
                                                 {"configured", configured},
                                                 {"cold-then-hot", coldThenHot},
                                                 {"ends-at-once", endAtOnce},
                                                 {"killed", endAbruptly},
                                                 {"changed-graph", changedGraph},
                                                 {"ranges", ranges},
                                                 {"chatty", chatty},
                                                 {"ranked", ranked},
                                                 {"long-name", longName},
                                                 {"decimal-commas", decimalCommas},
                                                 {"units", units},
                                                 {"textures", textures},
                                                 {"refused", refused},
                                                 {"untimed", untimed},
                                                 {"errno", keepsErrno},
                                                 {"small-files", smallFiles},
                                                 {"closed-pipe", closedPipe}};
  Recorder = Words[1];
  const std::string Scene = Words[2];
  try {
    if (Scene == "late")
      start();
    registerUnit("first unit");
    Scenes.at(Scene)();
  } catch (const Error &) {
    // A program without a usable GPU carries on.
  }
  std::puts("done");
  return 3;
}
