/// The library's entry points, and the recorder's life from loading to exit.
#include "runtime/cuda/DeviceInfo.h"
#include "runtime/record/Guest.h"
#include "runtime/record/Handover.h"
#include "runtime/record/Injection.h"
#include "runtime/record/KokkosLabels.h"
#include "runtime/record/Recorder.h"
#include "support/Installation.h"

#include <dlfcn.h>
#include <fmt/core.h>
#include <pthread.h>

#include <cstdlib>

namespace gpuopt::record {
namespace {

class Lifetime {
public:
  Lifetime();

  void addUnit(std::string_view Bytes);
  void removeUnit(const char *Bytes);
  /// The driver is starting.
  void injected();
  /// Ends the recording. CUPTI must still be alive.
  void stop();
  /// Has the last word, after the program's own exit handlers.
  void conclude();
  void forked();

private:
  void attach();
  void start();
  template <class Function> Function *siblingFunction(const char *Name) const {
    return reinterpret_cast<Function *>(dlsym(Sibling, Name));
  }

  Settings Asked;
  UnitList Units;
  std::optional<Recorder> Listener;
  /// Another installation's recorder, which `gpuopt run` has injected and which does the work.
  void *Sibling = nullptr;
  std::atomic<bool> Attached = false, Started = false, Stopped = false;
  bool Off = false;
  bool IsFork = false;
  bool Recording = false;
  Outcome Result;
  std::optional<std::string> WhyNothingRan;
};

// Never destroyed: the program's static destructors and CUPTI's threads call in until the end.
std::atomic<Lifetime *> Instance = nullptr;

Lifetime &lifetime() {
  static Lifetime *const Made = Instance = new Lifetime;
  return *Made;
}

void stopAtExit() {
  contained([] { lifetime().stop(); });
}

[[gnu::destructor]] void concludeAtUnload() {
  if (Lifetime *Life = Instance)
    contained([&] { Life->conclude(); });
}

bool isCudaInitialised() {
  CUcontext Current = nullptr;
  return isDriverLoaded() && GPUOPT_CU_UNCHECKED(cuCtxGetCurrent)(&Current) == CUDA_SUCCESS;
}

Lifetime::Lifetime() {
  Off = environmentVariable("GPUOPT") == "off";
  if (Off)
    return;
  privateFolder(); // A relative path to this library means nothing after a chdir.
  pthread_atfork(nullptr, nullptr, [] { lifetime().forked(); });
  try {
    Asked = readSettings();
    Listener.emplace(Asked, Units);
  } catch (const Error &Cause) {
    Result.Failure = Cause.what();
  }
}

void Lifetime::attach() {
  if (Started || Result.Failure)
    return;
  if (!Asked.InRanges.empty() || !Asked.OutsideRanges.empty())
    requestRanges();
  if (const std::optional<Path> Other = otherInjectedLibrary()) {
    if (Other->filename() == recorderPath().filename())
      Sibling = dlopen(Other->c_str(), RTLD_NOW | RTLD_LOCAL);
    if (!Sibling)
      Result.Failure = fmt::format("another tool has set CUDA_INJECTION64_PATH to {}. Run the "
                                   "program without it, or set GPUOPT=off",
                                   Other->string());
  } else if (isCudaInitialised()) {
    Result.UsedGpu = true;
    start();
  } else {
    requestInjection();
    std::atexit(stopAtExit);
  }
}

void Lifetime::addUnit(std::string_view Bytes) {
  if (Off)
    return;
  if (!Attached.exchange(true))
    attach();
  if (!Sibling)
    Units.add(Bytes);
  else if (auto *Register = siblingFunction<void(const char *, uint64_t)>("gpuopt_register_unit"))
    Register(Bytes.data(), Bytes.size());
}

void Lifetime::removeUnit(const char *Bytes) {
  if (Off)
    return;
  if (!Sibling)
    Units.remove(Bytes);
  else if (auto *Unregister = siblingFunction<void(const char *)>("gpuopt_unregister_unit"))
    Unregister(Bytes);
}

void Lifetime::injected() {
  if (Off)
    return;
  // Without units, the request was that of a program which started this one.
  Off = isInjectionOurs() && !Attached;
  withdrawInjection();
  if (!Off)
    start();
}

void Lifetime::start() {
  if (Result.Failure || Stopped || Started.exchange(true))
    return;
  try {
    const Undo Named = nameAsGuest();
    Listener->start();
    Recording = true;
  } catch (const Error &Cause) {
    Result.Failure = Cause.what();
  }
  // Handlers run last first, so this one runs before those that CUPTI has just registered.
  std::atexit(stopAtExit);
}

void Lifetime::forked() {
  IsFork = true;
  if (!Started)
    return; // The child may start CUDA, and then has a folder of its own.
  Off = true;
  Listener->abandon();
}

void Lifetime::stop() {
  if (Off || Sibling || Stopped.exchange(true) || (IsFork && !Started))
    return;
  const bool WasLate = Result.UsedGpu;
  if (Recording)
    Result = Listener->finish();
  if (Result.Session || (Result.Failure && !Started))
    return;
  // CUPTI fails without a GPU, and then the missing GPU is the cause to name.
  if (const std::optional<Note> Why = WasLate || Result.UsedGpu ? std::nullopt : whyNoGpu()) {
    Result.Failure.reset();
    WhyNothingRan = Why->Message;
  } else {
    WhyNothingRan = "the program launched no kernel. Give it an input that reaches the GPU";
  }
}

void Lifetime::conclude() {
  stop();
  if (Off || Sibling || (IsFork && !Started))
    return;
  if (Result.Failure)
    say("no report: " + *Result.Failure);
  else if (Result.Session)
    handOver(Asked, *Result.Session, Result.GpuIsExclusive);
  else if (WhyNothingRan && !Asked.GivenSession && Asked.isFirstRank())
    say("no report: " + *WhyNothingRan);
}

} // namespace
} // namespace gpuopt::record

#pragma GCC visibility push(default)
extern "C" {

// NOLINTBEGIN(readability-identifier-naming)
void gpuopt_register_unit(const char *Bytes, uint64_t Size) {
  gpuopt::record::contained([&] { gpuopt::record::lifetime().addUnit({Bytes, Size}); });
}

void gpuopt_unregister_unit(const char *Bytes) {
  gpuopt::record::contained([&] { gpuopt::record::lifetime().removeUnit(Bytes); });
}

// These names and types are those of Kokkos_Profiling_C_Interface.h.
#define FOLLOW(Kind)                                                                               \
  void kokkosp_begin_##Kind(const char *Label, uint32_t /*Device*/, uint64_t *Number) {            \
    gpuopt::record::openLabel(Label, Number);                                                      \
  }                                                                                                \
  void kokkosp_end_##Kind(uint64_t Number) { gpuopt::record::closeLabel(Number); }
FOLLOW(parallel_for)
FOLLOW(parallel_reduce)
FOLLOW(parallel_scan)

/// Unless a tool says that it has no need, Kokkos waits for the GPU round each kernel.
void kokkosp_request_tool_settings(uint32_t /*Count*/, bool *RequiresGlobalFencing) {
  *RequiresGlobalFencing = false;
}
// NOLINTEND(readability-identifier-naming)

/// Always reports success: the program must run whether or not it can be recorded.
int InitializeInjection() {
  gpuopt::record::contained([] { gpuopt::record::lifetime().injected(); });
  return 1;
}

int InitializeInjectionNvtx2(const void *(*GetExportTable)(uint32_t)) {
  return gpuopt::record::followRanges(GetExportTable);
}
}
#pragma GCC visibility pop
