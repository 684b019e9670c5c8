#include "runtime/cuda/Cupti.h"

#include "support/Installation.h"

#include <cupti_version.h>
#include <dlfcn.h>
#include <fmt/core.h>

namespace gpuopt {

static void *openFrom(const Path &Folder, int Flags = 0) {
  for (const char *File : {"libcupti.so.13", "libcupti.so.12"})
    if (void *Library = dlopen((Folder / File).c_str(), RTLD_NOW | RTLD_LOCAL | Flags))
      return Library;
  return nullptr;
}

static void *openCupti() {
  // Two copies of CUPTI in one process do not work together.
  if (void *Library = openFrom({}, RTLD_NOLOAD))
    return Library;
  for (const Path &Root : cudaToolkits())
    for (const char *Folder : {"lib64", "lib", "targets/x86_64-linux/lib", "extras/CUPTI/lib64"})
      if (void *Library = openFrom(Root / Folder))
        return Library;
  return openFrom({});
}

void *cuptiSymbol(const char *Name) {
  static void *const Library = openCupti();
  if (!Library)
    throw Error("CUPTI (libcupti.so) was not found. Set CUDA_HOME to a CUDA toolkit that has it");
  if (void *Symbol = dlsym(Library, Name))
    return Symbol;
  throw Error(fmt::format("this CUPTI has no {}. Set CUDA_HOME to a newer CUDA toolkit", Name));
}

unsigned cuptiRelease() {
  uint32_t Api = 0;
  GPUOPT_CUPTI_UNCHECKED(cuptiGetVersion)(&Api);
  // cupti_version.h lists the serial numbers that were used before 13.0.
  if (Api >= 130000)
    return Api / 10000 * 1000 + Api / 100 % 100 * 10;
  if (Api >= 27)
    return 12090;
  if (Api >= 26)
    return 12080;
  return Api >= 20 ? 12020 + (Api - 20) * 10 : 12000;
}

static std::string versionMismatch() {
  return fmt::format("the driver supports CUDA {0}, but CUPTI is from {1}. Update the driver, or "
                     "set CUDA_HOME to a {0} toolkit",
                     cudaVersionName(driverVersion()), cudaVersionName(cuptiRelease()));
}

void requireFittingDriver() {
  if (driverVersion() / 1000 < cuptiRelease() / 1000)
    throw Error(versionMismatch());
}

static std::string explain(CUptiResult Result, const char *Function) {
  const char *Name = "an unknown error";
  GPUOPT_CUPTI_UNCHECKED(cuptiGetResultString)(Result, &Name);
  const bool AboutVersions = Result == CUPTI_ERROR_NOT_INITIALIZED ||
                             Result == CUPTI_ERROR_NOT_COMPATIBLE ||
                             Result == CUPTI_ERROR_INVALID_DEVICE || Result == CUPTI_ERROR_UNKNOWN;
  if (AboutVersions && hasDriver() && driverVersion() < cuptiRelease())
    return versionMismatch();
  return fmt::format("{} failed with {}", Function, Name);
}

CuptiError::CuptiError(CUptiResult Result, const char *Function)
    : Error(explain(Result, Function)), Result(Result) {}

} // namespace gpuopt
