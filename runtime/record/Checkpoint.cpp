#include "runtime/record/Checkpoint.h"

#include "runtime/record/Guest.h"
#include "support/Files.h"

#include <dlfcn.h>

#include <utility>

namespace gpuopt::record {
using namespace NV::Cupti::Checkpoint;

/// The library has to be of the same release as CUPTI, so it is looked for beside that.
static void *checkpointSymbol(const char *Name) {
  static void *const Library = [] {
    Dl_info Cupti{};
    dladdr(cuptiSymbol("cuptiGetVersion"), &Cupti);
    return dlopen(Path(Cupti.dli_fname).replace_filename("libcheckpoint.so").c_str(),
                  RTLD_NOW | RTLD_LOCAL);
  }();
  if (void *Symbol = Library ? dlsym(Library, Name) : nullptr)
    return Symbol;
  throw Error(
      "libcheckpoint.so was not found beside CUPTI. Set CUDA_HOME to a toolkit that has it");
}

#define CHECKPOINT_UNCHECKED(Name) GPUOPT_RESOLVE(checkpointSymbol, Name)
#define CHECKPOINT(Name) checked<CuptiError>(CHECKPOINT_UNCHECKED(Name), #Name)

Checkpoint::Checkpoint(CUcontext Context) {
  size_t FreeBytes = 0;
  size_t AllBytes = 0;
  GPUOPT_CU(cuMemGetInfo)(&FreeBytes, &AllBytes);
  if (FreeBytes < AllBytes / 2)
    throw Error("over half of the GPU's memory was in use, so there was no room for a copy of it");
  constexpr size_t ProfilerMegabytes = 512;
  Handle = {.structSize = CUpti_Checkpoint_STRUCT_SIZE,
            .ctx = Context,
            .reserveDeviceMB = ProfilerMegabytes};
  CHECKPOINT(cuptiCheckpointSave)(&Handle);
  // If restoring fails, it had better do so while nothing has changed.
  try {
    restore();
  } catch (const Error &) {
    CHECKPOINT_UNCHECKED(cuptiCheckpointFree)(&Handle);
    throw;
  }
}

Checkpoint::~Checkpoint() {
  if (IsChanged && !contained([&] { restore(); }))
    contained([] {
      say("the GPU's memory could not be put back after a kernel was measured, so the program's "
          "results may be wrong. Run it again with GPUOPT_IN_PLACE=0");
    });
  CHECKPOINT_UNCHECKED(cuptiCheckpointFree)(&Handle);
}

void Checkpoint::restore() {
  CHECKPOINT(cuptiCheckpointRestore)(&Handle);
  GPUOPT_CU(cuCtxSynchronize)();
}

void Checkpoint::prepareLaunch() {
  if (std::exchange(IsChanged, true))
    restore();
}

} // namespace gpuopt::record
